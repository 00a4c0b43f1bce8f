"""The vendors' own SDKs against the scripted provider, which shows that it speaks the real formats.

Each SDK reads a reply that thinks, speaks and makes two calls, then sends it back with the results
and an image, as its documentation says to. That request must pass the provider's checks.
"""

import base64
import json

import pytest

from tests.harness import call, calls, http_error, say, steps
from tests.harness.imports import Lazy

anthropic, openai, genai = Lazy("anthropic"), Lazy("openai"), Lazy("google.genai")
genai_errors, types = Lazy("google.genai.errors"), Lazy("google.genai.types")

KEY = "sk-scripted"
SYSTEM, TASK = "Be brief.", "What is the weather?"
THOUGHT, TEXT = "Two cities, so two calls at once.", "I will look both up, Zürich first."
CITIES = [{"city": "Zürich, Switzerland"}, {"city": "東京"}]
RESULTS = ["Rain.", "Sun."]
PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(250, 256)) * 3
ENCODED = base64.b64encode(PNG).decode()
IMAGE_URL = f"data:image/png;base64,{ENCODED}"
MODELS = ["first", "second", "third"]
OUTPUT, REASONING, CACHED, WRITTEN = 90, 30, 11, 7

FIRST = calls(*(call("weather", **city) for city in CITIES)).but(
    text=TEXT,
    reasoning=THOUGHT,
    output_tokens=OUTPUT,
    reasoning_tokens=REASONING,
    cached_tokens=CACHED,
    cache_write_tokens=WRITTEN,
    chunk_bytes=7,
)


@pytest.fixture(autouse=True)
def scripted(provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    provider.key, provider.script = KEY, steps(FIRST, say("Mixed."))
    provider.models, provider.page_size = dict.fromkeys(MODELS, []), 2


def assert_follow_up(provider, replayed=(THOUGHT,)):
    _, request = provider.requests
    assert (request.system, request.task, request.turn) == (SYSTEM, TASK, 1)
    assert (request.tools, request.results, request.max_output) == (["weather"], RESULTS, 2000)
    assert (request.images, request.replayed) == ([("image/png", PNG)], list(replayed))


class OpenAIChat:
    def __init__(self, provider, key=KEY):
        self.error = openai.APIError
        self.client = openai.OpenAI(
            base_url=provider.address(),
            api_key=key,
            max_retries=0,
            _strict_response_validation=True,
        )

    def ask(self, *more):
        with self.client.chat.completions.stream(
            model="scripted",
            messages=[
                {"role": "system", "content": SYSTEM},
                {"role": "user", "content": TASK},
                *more,
            ],
            tools=[{"type": "function", "function": {"name": "weather", "parameters": PARAMETERS}}],
            max_completion_tokens=2000,
            stream_options={"include_usage": True},
        ) as stream:
            return stream.get_final_completion()

    def models(self):
        return [model.id for model in self.client.models.list()]


class OpenAIResponses(OpenAIChat):
    def ask(self, *more):
        with self.client.responses.stream(
            model="scripted",
            instructions=SYSTEM,
            input=[{"role": "user", "content": TASK}, *more],
            tools=[{"type": "function", "name": "weather", "parameters": PARAMETERS}],
            max_output_tokens=2000,
            store=False,
            include=["reasoning.encrypted_content"],
        ) as stream:
            self.events = list(stream)
            return stream.get_final_response()


class Anthropic:
    def __init__(self, provider, key=KEY):
        self.error = anthropic.APIStatusError
        self.client = anthropic.Anthropic(
            base_url=provider.url, api_key=key, max_retries=0, _strict_response_validation=True
        )

    def ask(self, *more):
        with self.client.messages.stream(
            model="claude-sonnet-5-5",
            system=SYSTEM,
            messages=[{"role": "user", "content": TASK}, *more],
            tools=[{"name": "weather", "input_schema": PARAMETERS}],
            max_tokens=2000,
            cache_control={"type": "ephemeral"},
        ) as stream:
            return stream.get_final_message()

    def models(self):
        return [model.id for model in self.client.models.list()]


class Gemini:
    def __init__(self, provider, key=KEY):
        self.error = genai_errors.APIError
        options = types.HttpOptions(base_url=provider.url, api_version="v1beta")
        self.client = genai.Client(vertexai=False, api_key=key, http_options=options)
        weather = types.FunctionDeclaration(name="weather", parameters_json_schema=PARAMETERS)
        self.config = types.GenerateContentConfig(
            system_instruction=SYSTEM,
            tools=[types.Tool(function_declarations=[weather])],
            max_output_tokens=2000,
        )

    def ask(self, *more):
        task = types.UserContent(TASK)
        return list(
            self.client.models.generate_content_stream(
                model="gemini-3.7-flash", contents=[task, *more], config=self.config
            )
        )

    def models(self):
        return [model.name.removeprefix("models/") for model in self.client.models.list()]


def test_openai_reads_chat_completions(provider):
    sdk = OpenAIChat(provider)

    reply = sdk.ask()

    message, usage = reply.choices[0].message, reply.usage
    assert (message.content, message.reasoning_content) == (TEXT, THOUGHT)
    assert [json.loads(one.function.arguments) for one in message.tool_calls] == CITIES
    assert reply.choices[0].finish_reason == "tool_calls"
    assert (usage.prompt_tokens, usage.completion_tokens) == provider.tally()
    details = usage.prompt_tokens_details
    assert (details.cached_tokens, details.cache_write_tokens) == (CACHED, WRITTEN)
    assert usage.completion_tokens_details.reasoning_tokens == REASONING

    results = [
        {"role": "tool", "tool_call_id": one.id, "content": result}
        for one, result in zip(message.tool_calls, RESULTS, strict=True)
    ]
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": IMAGE_URL}}]}
    assert sdk.ask(message, *results, picture).choices[0].message.content == "Mixed."
    assert_follow_up(provider)


def test_openai_reads_responses(provider):
    sdk = OpenAIResponses(provider)

    reply = sdk.ask()

    reasoning, _, *made = reply.output
    usage, details = reply.usage, reply.usage.input_tokens_details
    deltas = [one.delta for one in sdk.events if one.type == "response.output_text.delta"]
    assert (reasoning.summary[0].text, reply.output_text, "".join(deltas)) == (THOUGHT, TEXT, TEXT)
    assert [json.loads(one.arguments) for one in made] == CITIES
    assert (usage.input_tokens, usage.output_tokens) == provider.tally()
    assert (details.cached_tokens, details.cache_write_tokens) == (CACHED, WRITTEN)
    assert usage.output_tokens_details.reasoning_tokens == REASONING

    results = [
        {"type": "function_call_output", "call_id": one.call_id, "output": result}
        for one, result in zip(made, RESULTS, strict=True)
    ]
    picture = {"role": "user", "content": [{"type": "input_image", "image_url": IMAGE_URL}]}
    assert sdk.ask(*reply.output, *results, picture).output_text == "Mixed."
    assert_follow_up(provider)


def test_anthropic_reads_messages(provider):
    sdk = Anthropic(provider)

    reply = sdk.ask()

    thinking, text, *made = reply.content
    usage = reply.usage
    assert (thinking.thinking, text.text, reply.stop_reason) == (THOUGHT, TEXT, "tool_use")
    assert [one.input for one in made] == CITIES
    assert (usage.cache_read_input_tokens, usage.cache_creation_input_tokens) == (CACHED, WRITTEN)
    assert (usage.input_tokens + CACHED + WRITTEN, usage.output_tokens) == provider.tally()
    assert usage.output_tokens_details.thinking_tokens == REASONING

    results = [
        {"type": "tool_result", "tool_use_id": one.id, "content": result}
        for one, result in zip(made, RESULTS, strict=True)
    ]
    source = {"type": "base64", "media_type": "image/png", "data": ENCODED}
    answer = sdk.ask(
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": [*results, {"type": "image", "source": source}]},
    )
    assert (answer.content[0].text, answer.stop_reason) == ("Mixed.", "end_turn")
    assert_follow_up(provider)


def test_google_reads_generated_content(provider):
    sdk = Gemini(provider)

    chunks = sdk.ask()

    parts = [part for chunk in chunks for part in chunk.parts or []]
    made = [part.function_call for part in parts if part.function_call]
    usage = chunks[-1].usage_metadata
    assert "".join(part.text for part in parts if part.thought) == THOUGHT
    assert "".join(part.text for part in parts if part.text and not part.thought) == TEXT
    assert [one.args for one in made] == CITIES
    assert chunks[-1].candidates[0].finish_reason == types.FinishReason.STOP
    assert (usage.prompt_token_count, usage.candidates_token_count + REASONING) == provider.tally()
    assert (usage.cached_content_token_count, usage.thoughts_token_count) == (CACHED, REASONING)

    results = [
        types.Part.from_function_response(name=one.name, response={"output": result})
        for one, result in zip(made, RESULTS, strict=True)
    ]
    picture = types.Part.from_bytes(data=PNG, mime_type="image/png")
    answer = sdk.ask(types.ModelContent(parts), types.UserContent([*results, picture]))
    assert "".join(chunk.text for chunk in answer) == "Mixed."
    assert_follow_up(provider)


@pytest.mark.parametrize("client", [OpenAIChat, OpenAIResponses, Anthropic, Gemini])
def test_errors_and_model_lists_are_read(provider, client):
    def status_of(error):
        return error.code if client is Gemini else error.status_code

    sdk = client(provider)
    assert sdk.models() == MODELS

    with pytest.raises(sdk.error, match="(?i)api.key") as caught:
        client(provider, key="wrong").ask()
    assert status_of(caught.value) == (400 if client is Gemini else 401)

    provider.script = http_error(429, "Slow down")
    with pytest.raises(sdk.error, match="Slow down") as caught:
        sdk.ask()
    assert status_of(caught.value) == 429

    provider.script = say("Half an ans").but(fault="error")
    if client is OpenAIResponses:  # which hands the failure over as an event
        with pytest.raises(RuntimeError, match="response.completed"):
            sdk.ask()
        assert sdk.events[-1].message == "The model crashed"
    else:
        with pytest.raises(sdk.error, match="The model crashed"):
            sdk.ask()
