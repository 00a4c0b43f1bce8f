"""What a refusal teaches, and who else it is taught to."""

import itertools

import pytest

from tests.harness import call, http_error, say

numbers = itertools.count()
QUOTED = 'error parsing tool call: raw=\'{{"content":"{}\', err=unexpected end of JSON input'
QUOTA = "Request too large for model `m` on tokens per minute (TPM): Limit 1200, Requested 9000"
CLASH = "`temperature` and `top_p` cannot both be specified for this model."


def agents(engine, *slots):
    """One for each slot, all on one new model."""
    model = f"model-{next(numbers)}"
    engine.add_model(model)
    return [
        engine.create_agent(
            f"agent-{next(numbers)}",
            skills=["read_file", "write_file", "list_files"],
            model_config={"provider": "scripted", "model_id": model, **slot},
        )
        for slot in slots
    ]


def shape(request):
    return {name: value for name, value in request.body.items() if name != "messages"}


@pytest.mark.parametrize(
    ("first", "second", "refusal"),
    [
        ({}, {}, http_error(500, QUOTED.format("Start llama-server with --jinja"))),
        ({}, {}, http_error(500, QUOTED.format("Set max_tokens to at most 100"))),
        ({}, {}, http_error(500, QUOTED.format("The prompt is too long"))),
        ({}, {}, http_error(413, QUOTA)),
        ({"api_key": "sk-own-key"}, {}, http_error(400, "max_tokens must be at most 100")),
        ({"temperature": 0.2, "top_p": 0.9}, {"top_p": 0.5}, http_error(400, CLASH)),
        (
            {"extra_parameters": {"reasoning": {"efort": "high"}}},
            {"extra_parameters": {"reasoning": {"effort": "high"}}},
            http_error(400, "Unknown parameter: 'reasoning.efort'."),
        ),
    ],
)
def test_one_agents_trouble_changes_nothing_for_another(shared, first, second, refusal):
    troubled, other = agents(shared, first, second)
    shared.provider.script = lambda request: (
        refusal if (request.agent_id, request.attempt) == (troubled, 1) else say("Done.")
    )

    for agent in (other, troubled, other):
        shared.complete(agent)

    before, after = shared.provider.requests_of(other)
    assert shape(after) == shape(before)


def test_a_change_is_remembered_only_once_it_has_worked(shared):
    (agent,) = agents(shared, {})
    too_many = http_error(400, "max_tokens must be at most 100")
    requests = shared.provider.requests

    shared.provider.script = lambda one: too_many if one.max_output > 100 else http_error(401)
    assert shared.finish(agent)["status"] == "failed"
    shared.provider.script = lambda one: too_many if one.max_output > 100 else say("Done.")
    learned = shared.complete(agent)
    shared.complete(agent)

    assert [request.max_output for request in requests] == [4096, 100, 4096, 100, 100]
    assert "max_output_tokens" in learned["runs"][0]["notices"][0]


def test_an_overflow_in_togethers_words_is_compacted(shared):
    (agent,) = agents(shared, {"max_tokens": 1000})
    write = call("write_file", filename="b.txt", content="word " * 3000)
    refusal = http_error(422, "`inputs` tokens + `max_new_tokens` must be <= 8193. Given: 8000")
    replies = iter([write, call("read_file", filename="b.txt"), call("list_files"), refusal])
    shared.provider.script = lambda request: next(replies, say("Done."))

    (compacted,) = shared.journal(shared.complete(agent)["id"], "compacted")

    assert compacted["turns_dropped"] == 1
    assert compacted["room"] / 2 < compacted["after"] < compacted["room"], "Cut more than it had to"


@pytest.mark.parametrize(
    "answer",
    [
        "The parser breaks because the template never emits </think>.",
        "Split the reply at </think>, then keep the rest.",
        "Llama has two call forms.\n<function=NAME> is the first, and JSON is the second.",
    ],
)
def test_an_answer_that_talks_about_tags_is_left_alone(shared, answer):
    (agent,) = agents(shared, {})
    shared.provider.script = say(answer)

    assert shared.complete(agent)["result"] == answer
    assert len(shared.provider.requests) == 1


def test_a_local_model_without_tools_does_not_sample_unless_asked_to(shared):
    shared.add_model("plain", capabilities={"supports_tools": False})
    for agent in agents(shared, {"model_id": "plain"}, {"model_id": "plain", "temperature": 0.9}):
        shared.complete(agent)

    assert [request.body["temperature"] for request in shared.provider.requests] == [0, 0.9]
