"""A scripted provider that also pulls models as Ollama does, and serves any canned page."""

import json

from .provider import Provider
from .script import Gate

LAYERS = [
    {"status": "pulling manifest"},
    {"status": "pulling aaa", "digest": "sha256:aaa", "total": 1000},
    {"status": "pulling aaa", "digest": "sha256:aaa", "total": 1000, "completed": 1000},
    {"status": "pulling bbb", "digest": "sha256:bbb", "total": 200, "completed": 50},
]
ENDING = [{"status": "verifying sha256 digest"}, {"status": "success"}]


class Library(Provider):
    def reset(self):
        super().reset()
        self.pages = {}  # by path: (status, JSON or a web page)
        self.pull = [*LAYERS, *ENDING]  # lines to send, Gates to wait at, or "cut"
        self.pulls = []  # the bodies
        self.visits = []  # (target, headers) of every request

    async def _answer(self, peer, target, headers, body):
        path = target.partition("?")[0]
        self.visits.append((target, headers))
        if path in self.pages:
            peer.send_json(*self.pages[path])
        elif path == "/api/pull":
            await self._pull(peer, json.loads(body))
        else:
            await super()._answer(peer, target, headers, body)

    async def _pull(self, peer, asked):
        steps = list(self.pull)
        self.pulls.append(asked)
        peer.send_head(
            200, {"Content-Type": "application/x-ndjson", "Transfer-Encoding": "chunked"}
        )
        for step in steps:
            if isinstance(step, Gate):
                await step.pass_through()
            elif step == "cut":
                peer.transport.close()
                return
            else:
                if step.get("status") == "success":
                    self.models[asked["model"]] = ["completion", "tools", "vision"]
                peer.send_frames([json.dumps(step) + "\n"], chunk_bytes=17)
        peer.send_frames([], last=True)
