"""The other tests lean on the harness to notice these faults, so it is tested too."""

import os
import re
import signal

import httpx
import pytest

from tests.harness import Engine, say, wait_until

OPENAI, OLLAMA = "/v1/chat/completions", "/api/chat"
USER = {"role": "user", "content": "Hello."}
RESULT = {"role": "tool", "tool_call_id": "a", "tool_name": "list_files", "content": "None."}


def calling(arguments, name="list_files"):
    made = {"id": "a", "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": "", "tool_calls": [made]}


def post(provider, path, body):
    headers = {"anthropic-version": "2023-06-01"}
    return httpx.post(
        provider.url + path, json=body, headers=headers, trust_env=False, verify=False
    )


def chat(provider, path, messages, **more):
    body = {"model": "scripted", "stream": True, "messages": messages, **more}
    return post(provider, path, body)


@pytest.mark.parametrize(("path", "right", "wrong"), [(OPENAI, "{}", {}), (OLLAMA, {}, "{}")])
def test_the_provider_refuses_malformed_requests(provider, path, right, wrong):
    assert chat(provider, path, [USER, calling(right), RESULT]).status_code == 200

    for messages, more, fault in [
        ([USER, calling(right), USER], {}, "exactly one result"),
        ([USER, calling(right), RESULT, RESULT], {}, "no open tool call"),
        ([USER, RESULT], {}, "no open tool call"),
        ([USER, calling(wrong), RESULT], {}, "rguments must be"),
        ([USER, calling(right, "list files"), RESULT], {}, "Invalid tool name"),
        ([{"role": "agent", "content": "Hello."}, USER], {}, "Invalid role"),
        ([USER], {"tools": []}, "must not be empty"),
    ]:
        assert chat(provider, path, messages, **more).status_code == 400
        with pytest.raises(AssertionError, match=fault):
            provider.check()


def turn(role, *content):
    return {"role": role, "content": list(content)}


def parts(role, *given):
    return {"role": role, "parts": list(given)}


TEXT, BLANK = {"type": "text", "text": "Hello."}, {"type": "text", "text": " "}
USE = {"type": "tool_use", "id": "a", "name": "list_files", "input": {}}
USED = {"type": "tool_result", "tool_use_id": "a", "content": "None."}
FORGED = {"type": "thinking", "thinking": "Hm.", "signature": "abcd"}
EXCHANGE = [turn("assistant", USE), turn("user", USED)]
ASKED = parts("user", {"text": "Hello."})
UNSIGNED = {"functionCall": {"name": "list_files", "args": {}}}
EXCUSED = {**UNSIGNED, "thoughtSignature": "skip_thought_signature_validator"}
ANSWERED = parts("user", {"functionResponse": {"name": "list_files", "response": {}}})
CLOSED = {"name": "list_files", "parameters": {"type": "object", "additionalProperties": False}}
MADE = {"type": "function_call", "call_id": "a", "name": "list_files", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": "None."}

# For each path: a sound request, and changes to it by the fault that each must give.
STRICTNESS = {
    "/v1/messages": (
        {"model": "m", "stream": True, "max_tokens": 9, "messages": [USER, *EXCHANGE]},
        {
            "Unknown member of the request: seed": {"seed": 1},
            "Invalid role": {"messages": [turn("tool", TEXT)]},
            "must not be empty": {"messages": [turn("user", BLANK)]},
            "last role": {"messages": [USER, turn("assistant", TEXT)]},
            "before any text": {"messages": [USER, EXCHANGE[0], turn("user", TEXT, USED)]},
            "exactly one result": {"messages": [USER, EXCHANGE[0], USER]},
            "ids must be unique": {"messages": [USER, *EXCHANGE, *EXCHANGE]},
            "Invalid tool_use id": {"messages": [USER, turn("assistant", {**USE, "id": "a:0"})]},
            "Invalid signature": {"messages": [USER, turn("assistant", FORGED, TEXT), USER]},
        },
    ),
    "/v1beta/models/gemini-3:streamGenerateContent?alt=sse": (
        {"contents": [ASKED, parts("model", EXCUSED), ANSWERED]},
        {
            "Unknown member of the request: model": {"model": "gemini-3"},
            "Invalid role": {"contents": [parts("assistant", {"text": "Hello."})]},
            "thought_signature": {"contents": [ASKED, parts("model", UNSIGNED), ANSWERED]},
            "exactly one result": {
                "contents": [ASKED, parts("model", EXCUSED, UNSIGNED), ANSWERED]
            },
            "additionalProperties": {"tools": [{"functionDeclarations": [CLOSED]}]},
        },
    ),
    "/v1/agent": (
        {"model": "m", "stream": True, "input": [USER, MADE, OUTPUT]},
        {
            "Unknown member of the request: max_tokens": {"max_tokens": 9},
            "no open tool call": {"input": [USER, OUTPUT]},
            "encrypted_content": {"input": [USER, {"type": "reasoning", "summary": []}]},
        },
    ),
}


@pytest.mark.parametrize("path", STRICTNESS)
def test_the_provider_is_as_strict_as_each_service(provider, path):
    sound, changes = STRICTNESS[path]
    assert post(provider, path, sound).status_code == 200

    for fault, change in changes.items():
        assert post(provider, path, {**sound, **change}).status_code == 400
        with pytest.raises(AssertionError, match=fault):
            provider.check()


def test_a_signature_holds_only_for_its_text_its_model_and_its_prompt(provider):
    provider.script = say("Hello.").but(reasoning="Hm.")
    first = {"model": "claude-opus-5-5", "stream": True, "max_tokens": 9, "messages": [USER]}
    signature = re.search(r'"signature": "(\w+)"', post(provider, "/v1/messages", first).text)[1]

    def replay(thinking="Hm.", **changes):
        block = {"type": "thinking", "thinking": thinking, "signature": signature}
        messages = [USER, turn("assistant", block, TEXT), USER]
        return post(provider, "/v1/messages", {**first, "messages": messages, **changes})

    assert replay().status_code == 200
    assert "Invalid `signature`" in replay(system="It is noon.").text
    for change, fault in [({"thinking": "No."}, "modified"), ({"model": "other"}, "made by")]:
        assert replay(**change).status_code == 400
        with pytest.raises(AssertionError, match=fault):
            provider.check()


def test_the_provider_keeps_to_the_output_limit(provider):
    provider.script = say("Short.").but(output_tokens=10**6)

    sent = chat(provider, OPENAI, [USER], max_tokens=50).request.content

    input_tokens, output_tokens = provider.tally()
    assert 0 < input_tokens <= len(sent) and output_tokens == 50


def test_an_unplanned_death_is_a_failure(tmp_path):
    with pytest.raises(AssertionError, match="relay died"), Engine(tmp_path) as engine:
        pid = engine.start().pids()["relay"]
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: engine.pids().get("relay", pid) != pid, "a new relay")
