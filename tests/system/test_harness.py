"""The other tests lean on the harness to notice these faults, so it is tested too."""

import os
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


def chat(provider, path, messages, **more):
    body = {"model": "scripted", "stream": True, "messages": messages, **more}
    return httpx.post(provider.url + path, json=body, trust_env=False, verify=False)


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
