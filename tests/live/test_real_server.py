"""What only a real server can show: its own formats, refusals and counts."""

import openai

MISSION_SECS = 900


def test_test_trace_reaches_the_model(live):
    trace = live.post(f"/v1/infra/providers/{live.server}/test", {"model_id": live.model})

    print(f"\n{trace['message']}", flush=True)
    assert (trace["status"], trace["model"]) == ("success", live.model)
    assert trace["calls_tools"] in (True, False)


def test_the_gateway_answers_with_the_servers_own_counts(live):
    live.create_agent("plain", skills=[], max_tokens=32)
    with openai.OpenAI(base_url=f"{live.url}/v1", api_key=live.token, max_retries=0) as client:
        raw = client.chat.completions.with_raw_response.create(
            model="plain", messages=[{"role": "user", "content": "Say hello."}]
        )
    reply = raw.parse()

    (record,) = live.journal(raw.headers["x-mission-id"], "model_reply")
    assert reply.choices[0].message.content
    assert "estimated" not in record["usage"]
    assert reply.usage.prompt_tokens == record["usage"]["input"] > 0


def test_a_prompt_that_is_too_long_is_known_for_that(live):
    """Digits are a token each, so this is past the windows that a local server usually has."""
    live.create_agent("flooded", skills=[], max_tokens=32)
    task = "7 " * 16000

    mission = live.wait(live.send("flooded", task), patience=MISSION_SECS)

    print(f"\n{mission['error']}", flush=True)
    if mission["status"] == "completed":
        assert mission["input_tokens"] > 16000, "The server dropped part of the prompt"
    else:
        assert "larger context window" in mission["error"]
