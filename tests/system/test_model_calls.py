"""What only a real connection shows of one model call."""

from tests.harness import Gate, http_error, say


def test_a_stall_is_given_less_time_than_the_first_word(start_engine, provider):
    engine = start_engine(MODEL_TIMEOUT_SECS=4)
    stalled = say("Half an ans").but(pause=Gate())
    provider.script = lambda request: stalled if request.attempt < 3 else say("Whole.")

    mission = engine.complete("3")

    first, second = engine.journal(mission["id"], "model_error")
    assert "silent for 1 second" in first["error"] and "silent for 2 seconds" in second["error"]


def test_records_carry_the_status_and_the_times(shared):
    shared.provider.script = lambda request: (
        http_error(503) if request.attempt == 1 else say("Done.")
    )

    mission = shared.complete("3")

    (error,) = shared.journal(mission["id"], "model_error")
    (reply,) = shared.journal(mission["id"], "model_reply")
    assert (error["status"], error["retry_ms"]) == (503, 1)
    assert all(0 <= record["first_ms"] <= record["ms"] for record in (error, reply))


def test_a_key_quoted_after_a_200_is_hidden(shared):
    key = "sk-quoted-123456"
    body = {"error": {"message": f"Bad key {key}", "code": 401}}
    shared.provider.script = http_error(201, body=body)

    error = shared.finish("3", api_key=key)["error"]

    assert "Bad key ***" in error and "123456" not in error
