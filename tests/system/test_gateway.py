"""The official openai client and LangChain, unchanged, against the gateway."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from jsonschema import validate

from tests.harness import PATIENCE, Gate, Reply, call, http_error, say, steps, team, wait_until
from tests.harness.imports import Lazy
from tests.harness.namespace import PUBLIC, isolated

openai = Lazy("openai")

SETTINGS = {"MAX_TASK_LENGTH": 1000}

CHAT = "/v1/chat/completions"
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(16)).decode()
IMAGE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
TOOL = {"type": "function", "function": {"name": "mine"}}


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def text(content):
    return {"type": "text", "text": content}


ASK = {"model": "3", "messages": [user("Go.")]}


def client_of(engine, base="/v1"):
    return openai.OpenAI(base_url=engine.url + base, api_key=engine.token, timeout=PATIENCE)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def client(shared):
    with client_of(shared) as opened:
        yield opened


@pytest.fixture
def create(client):
    return lambda **fields: client.chat.completions.create(**{**ASK, **fields})


def mission_count(engine):
    return engine.get("/v1/missions")["total"]


def content_of(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


@pytest.mark.parametrize("base", ["/v1", "/v1/agents"])
def test_a_call_is_a_mission_and_counts_its_whole_tree(shared, base):
    shared.provider.script = team(
        {"2": steps(call("spawn_subagent", agent_id="3", message="Help."), say("All done."))},
        say("Helped."),
    )
    name = shared.get("/v1/agents/2")["name"]
    extra = {"budget_usd": 0.5, "cluster_id": "from-a-client", "unheard_of": [1]}

    with client_of(shared, base) as client:
        raw = client.chat.completions.with_raw_response.create(
            model=name.upper(), messages=[user("Lead.")], seed=1, user="ada", extra_body=extra
        )
    reply, mission = raw.parse(), shared.mission(raw.headers["x-mission-id"])

    openai.types.chat.ChatCompletion.model_validate_json(raw.text, strict=True)
    assert (reply.id, reply.model) == (f"chatcmpl-{mission['id']}", "2")
    assert reply.choices[0].message.content == mission["result"] == "All done."
    assert reply.choices[0].finish_reason == "stop"
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == shared.provider.tally()
    assert reply.usage.total_tokens == mission["tokens"] and len(mission["runs"]) == 2
    assert (mission["budget_usd"], mission["cluster_id"]) == (0.5, "from-a-client")
    assert (mission["message"], mission["options"]) == ("Lead.", {"user_id": "ada"})


@pytest.mark.parametrize("base", ["/v1", "/v1/agents"])
def test_the_models_are_the_agents_that_take_tasks(shared, base):
    shared.post("/v1/agents/1/pause")
    with client_of(shared, base) as client:
        listed, one = list(client.models.list()), client.models.retrieve("3")
        with pytest.raises(openai.BadRequestError, match="suspended"):
            client.chat.completions.create(**{**ASK, "model": "1"})
        with pytest.raises(openai.NotFoundError) as missing:
            client.models.retrieve("gpt-4o")
    shared.post("/v1/agents/1/resume")

    agents = [agent["id"] for agent in shared.get_all("/v1/agents")]
    assert [model.id for model in listed] == [agent for agent in agents if agent != "1"]
    assert one in listed and (one.object, type(one.created)) == ("model", int)
    assert missing.value.code == "model_not_found"


def test_no_agent_can_hide_behind_the_list_of_models(shared):
    agent = {"id": "models", "name": "M", "role": "R", "department": "D"}
    assert shared.http.post("/v1/agents", json=agent).json()["field"] == "/id"


def test_a_stream_opens_at_once_and_carries_only_the_result(shared, client):
    gate, answer = Gate(), "Twelve € and \n\ndata: more. " * 400
    shared.provider.script = steps(
        Reply(text="Let me look.", calls=(("list_files", {}),), gate=gate),
        lambda request: say("Wrong.").but(fault="cut") if request.attempt == 1 else say(answer),
    )

    with client.chat.completions.stream(**ASK, stream_options={"include_usage": True}) as stream:
        assert next(stream).chunk.choices[0].delta.role == "assistant"
        gate.open()
        chunks = [event.chunk for event in stream if event.type == "chunk"]
        reply = stream.get_final_completion()
    mission = shared.mission(reply.id.removeprefix("chatcmpl-"))

    assert len(shared.provider.requests) == 3
    assert reply.choices[0].message.content == mission["result"] == content_of(chunks)
    assert mission["result"].strip() == answer.strip()
    assert (reply.choices[0].message.role, reply.choices[0].finish_reason) == ("assistant", "stop")
    assert (chunks[-1].choices, reply.usage.total_tokens) == ([], mission["tokens"])


def test_a_stream_on_the_wire(shared):
    reply = shared.http.post(CHAT, json={**ASK, "stream": True})
    *events, done, rest = reply.text.split("\n\n")
    chunks = [json.loads(event.removeprefix("data: ")) for event in events if event[0] != ":"]

    assert reply.headers["content-type"] == "text/event-stream"
    assert (done, rest) == ("data: [DONE]", "")
    assert [chunk["choices"][0]["delta"] for chunk in chunks] == [
        {"role": "assistant", "content": ""},
        {"content": "Done."},
        {},
    ]
    assert chunks[-1]["usage"]["total_tokens"] == sum(shared.provider.tally())
    assert {chunk["id"] for chunk in chunks} == {f"chatcmpl-{reply.headers['x-mission-id']}"}


def test_messages_become_instructions_history_and_a_task(shared, create):
    create(
        messages=[
            {"role": "system", "content": "Be brief."},
            assistant("Hello!"),
            user("One."),
            assistant(None),
            user([text("Two."), text("Three.")]),
            assistant("Four."),
            {"role": "developer", "content": [text("Be kind.")]},
            assistant([text("Five." * 300)]),
            user("Six."),
            user("Seven."),
        ],
        tools=[TOOL],
        tool_choice="none",
        n=1,
        stop=None,
        response_format={"type": "text"},
    )

    (request,) = shared.provider.requests
    assert request.agent_id == "3" and "Be brief.\n\nBe kind." in request.system
    assert request.history == [
        ("[The conversation begins.]", "Hello!"),
        ("One.\n\nTwo.\n\nThree.", "Four.\n\n" + "Five." * 300),
    ]
    assert request.task == "Six.\n\nSeven." and "mine" not in request.tools


def test_images_reach_the_model(shared, create):
    create(messages=[user([text("Look."), IMAGE]), assistant("A cat."), user([IMAGE])])

    (request,) = shared.provider.requests
    assert json.dumps(request.body).count(PNG) == 2
    assert request.history[0][0].startswith("Look.\n\n[Image 1 ")


def test_token_caps_only_lower_the_limit(shared, create):
    shared.create_agent("capped", max_tokens=100)

    create(model="capped", max_tokens=5000)
    create(model="capped", max_completion_tokens=40)
    create(model="capped", max_completion_tokens=40, max_tokens=30)
    assert [request.max_output for request in shared.provider.requests] == [100, 40, 30]

    shared.provider.script = say("Far too").but(finish="length")
    assert create(max_tokens=5).choices[0].finish_reason == "length"


def test_the_callers_settings_follow_a_failover_and_stay_with_the_agent(shared, create):
    shared.add_model("spare")
    spare = {"provider": "scripted", "model_id": "spare"}
    first = {"provider": "scripted", "model_id": "scripted", "temperature": 1.5}
    shared.create_agent("tuned", **first, model_config2=spare, skills=["spawn_subagent"])
    lead = steps(call("spawn_subagent", agent_id="temp", message="Help."))
    shared.provider.script = team(
        {"tuned": lambda asked: lead(asked) if asked.model == "spare" else http_error(404)},
        say("Helped."),
    )

    create(model="tuned", temperature=0.25, max_tokens=200)

    own, (helper,) = shared.provider.requests_of("tuned"), shared.provider.requests_of("temp")
    assert {(one.model, one.body["temperature"], one.max_output) for one in own} == {
        ("scripted", 0.25, 200),
        ("spare", 0.25, 200),
    }
    assert helper.body["temperature"] == 1.5 and helper.max_output > 200


@pytest.mark.parametrize(
    ("fields", "status", "param"),
    [
        ({"model": "gpt-4o"}, 404, "model"),
        ({"model": None}, 400, "model"),
        ({"messages": []}, 400, "messages"),
        ({"messages": [user(" ")]}, 400, "messages"),
        ({"messages": [user("Go."), assistant("Well,")]}, 400, "messages"),
        ({"messages": [{"role": "robot"}]}, 400, "messages[0].role"),
        ({"messages": [user("Go."), {"role": "tool", "content": "1"}]}, 400, "messages[1]"),
        ({"messages": [user(7)]}, 400, "messages[0].content"),
        ({"messages": [user([{"type": "file"}])]}, 400, "messages[0].content[0]"),
        ({"messages": [user([IMAGE] * 21)]}, 400, "messages[0].content[20]"),
        (
            {"messages": [user([{**IMAGE, "image_url": {"url": "http://127.0.0.1:1/a.png"}}])]},
            400,
            "messages[0].content[0].image_url",
        ),
        ({"messages": [user("x" * 600), user("x" * 600)]}, 413, "messages"),
        ({"messages": [user("x" * 1001), assistant("Yes."), user("Go.")]}, 413, "messages"),
        ({"messages": [{"role": "system", "content": "x" * 1001}, user("Go.")]}, 413, "messages"),
        ({"messages": [user("x" * 3_000_000)]}, 413, None),
        ({"tools": [TOOL]}, 400, "tools"),
        ({"functions": [TOOL["function"]]}, 400, "tools"),
        ({"n": 2}, 400, "n"),
        ({"response_format": {"type": "json_object"}}, 400, "response_format"),
        ({"stop": ["Observation:"]}, 400, "stop"),
        ({"logprobs": True}, 400, "logprobs"),
        ({"modalities": ["text", "audio"]}, 400, "modalities"),
        ({"temperature": 3}, 400, "temperature"),
        ({"max_tokens": 0}, 400, "max_tokens"),
        ({"cluster_id": "../up"}, 400, "cluster_id"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_refusal_names_its_field_and_starts_nothing(shared, create, fields, status, param):
    before = mission_count(shared)

    with pytest.raises(openai.APIStatusError) as refused:
        create(extra_body=fields)

    assert (refused.value.status_code, refused.value.param) == (status, param)
    assert refused.value.type == "invalid_request_error" and refused.value.body["message"]
    assert mission_count(shared) == before


def test_the_routers_errors_have_openais_shape(shared, client):
    described = shared.get("/v1/openapi.json")["components"]["responses"]["OpenAIError"]
    broken = {"content": b"{", "headers": {"Content-Type": "application/json"}}
    replies = {
        400: shared.http.post(CHAT, **broken),
        405: shared.http.get("/v1/agents/chat/completions"),
        413: shared.http.post("/v1/agents/chat/completions?a=1", content=bytes(3_000_000)),
        415: shared.http.post(CHAT, content=b"{}"),
    }

    for status, reply in replies.items():
        assert (reply.status_code, reply.headers["content-type"]) == (status, "application/json")
        validate(reply.json(), described["content"]["application/json"]["schema"])
    with pytest.raises(openai.AuthenticationError) as refused:
        client.with_options(api_key="wrong").models.list()
    assert refused.value.code == "invalid_api_key"


@isolated
def test_the_rate_limit_has_openais_shape(start_engine):
    engine = start_engine(BIND_ADDRESS="0.0.0.0", ENGINE_RATE_LIMIT=1)
    url = f"http://{PUBLIC[0]}:{engine.port}/v1"

    with openai.OpenAI(base_url=url, api_key=engine.token, max_retries=0) as client:
        allowed = client.chat.completions.with_raw_response.create(**ASK)
        with pytest.raises(openai.RateLimitError) as refused:
            client.chat.completions.create(**ASK)

    assert allowed.headers["x-ratelimit-remaining"] == "0"
    assert refused.value.code == "rate_limit_exceeded"
    assert int(refused.value.response.headers["retry-after"]) > 0


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("status", "code", "outcome"),
    [
        (500, "mission_failed", "failed"),
        (402, "budget_exceeded", "budget_exceeded"),
        (409, "mission_cancelled", "cancelled"),
    ],
)
def test_a_mission_with_no_answer_is_an_error_and_is_not_retried(
    shared, create, stream, status, code, outcome
):
    gate, before = Gate(), mission_count(shared)
    shared.provider.script = http_error(401) if outcome == "failed" else say("No.").after(gate)
    extra = {"budget_usd": 0} if outcome == "budget_exceeded" else {}

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(lambda: list(create(stream=stream, extra_body=extra)))
        if outcome == "cancelled":
            gate.wait_for(1)
            shared.post("/v1/engine/kill")
        error = asking.exception()
    mission = shared.get("/v1/missions")["data"][0]

    assert isinstance(error, openai.APIError) and error.code == code
    assert (mission["status"], mission["error"]) == (outcome, error.body["message"])
    assert mission_count(shared) == before + 1
    if not stream:
        assert error.status_code == status
        assert error.response.headers["x-mission-id"] == mission["id"]


def test_null_providers_give_a_503(start_engine):
    engine = start_engine(TADPOLE_NULL_PROVIDERS="true")

    for stream in (False, True):
        with client_of(engine) as client, pytest.raises(openai.InternalServerError) as failed:
            client.chat.completions.create(**ASK, stream=stream)
        assert (failed.value.status_code, failed.value.code) == (503, "degraded")
        assert failed.value.body["message"].startswith("[DEGRADED:")
    assert mission_count(engine) == 2


def test_a_call_waits_for_its_approval(shared, create):
    doomed = shared.workspace() / "old.txt"
    doomed.write_text("Old.")
    shared.create_agent("tidy", skills=["delete_file"])
    shared.provider.script = steps(call("delete_file", filename="old.txt"), say("Gone."))

    chunks = create(model="tidy", stream=True)
    (question,) = wait_until(lambda: shared.get_all("/v1/oversight/pending"), "a question")
    assert doomed.exists()
    shared.post(f"/v1/oversight/{question['id']}/decide", {"decision": "approved"})

    assert content_of(chunks) == "Gone." and not doomed.exists()


def test_an_idempotency_key_gives_one_mission(shared, create):
    key = {"Idempotency-Key": "once"}

    first = create(extra_headers=key)
    again = shared.http.post(CHAT, json=ASK, headers=key)
    with pytest.raises(openai.ConflictError) as reused:
        create(messages=[user("Something else.")], extra_headers=key)

    assert again.json() == first.to_dict() and again.headers["idempotent-replayed"] == "true"
    assert reused.value.response.headers["x-should-retry"] == "false"
    assert len(shared.provider.requests) == 1


def test_langchain(shared):
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="3", base_url=f"{shared.url}/v1", api_key=shared.token)
    shared.provider.script = lambda request: say(f"You said: {request.task}")
    talk = [SystemMessage("Be brief."), HumanMessage("A."), AIMessage("B."), HumanMessage("C.")]

    reply = model.invoke(talk)
    (request,) = shared.provider.requests
    first, *rest = model.stream("D.")
    streamed = sum(rest, first)

    assert (reply.content, streamed.content) == ("You said: C.", "You said: D.")
    assert request.history == [("A.", "B.")] and "Be brief." in request.system
    assert reply.usage_metadata["total_tokens"] == sum(request.usage)
    assert streamed.usage_metadata["total_tokens"] == sum(shared.provider.requests[1].usage)
