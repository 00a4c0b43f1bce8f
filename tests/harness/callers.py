"""Gateway calls that stay open without a thread each."""

import http.client
import json

from .waiting import PATIENCE


class Caller:
    """Sends its request when made. close() hangs up."""

    def __init__(self, engine, message, model="3", headers=None, **fields):
        body = {"model": model, "messages": [{"role": "user", "content": message}], **fields}
        headers = {
            "Authorization": f"Bearer {engine.token}",
            "Content-Type": "application/json",
            **(headers or {}),
        }
        self._response = None
        self._connection = http.client.HTTPConnection("127.0.0.1", engine.port, timeout=PATIENCE)
        self._connection.request("POST", "/v1/chat/completions", json.dumps(body), headers)

    @property
    def response(self):
        """Waits for the head."""
        self._response = self._response or self._connection.getresponse()
        return self._response

    def answer(self):
        """Waits for the rest of the reply, streamed or not, and returns its content."""
        body = self.response.read().decode()
        assert self.response.status == 200, body
        if self.response.headers["Content-Type"] == "application/json":
            return json.loads(body)["choices"][0]["message"]["content"]
        *events, done = (line[6:] for line in body.split("\n") if line.startswith("data: "))
        assert done == "[DONE]", body
        return "".join(json.loads(one)["choices"][0]["delta"].get("content", "") for one in events)

    def wait_for_keep_alive(self):
        assert any(line.startswith(b":") for line in self.response)

    def close(self):
        if self._response:
            self._response.close()
        self._connection.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
