"""Tool calls that are under way when the keeper goes silent."""

import asyncio
import fcntl
import threading
import time

from tests.harness import PATIENCE, call, calls, mcp_servers, steps, wait_until
from tests.harness.inboxes import MailServer
from tests.harness.site import Site

LEASE_SECS = 2
TOOLS = ("fetch_url", "send_email", "mcp_slow_whoami", "archive_to_vault")


class SlowSite(Site):
    def finish_request(self, *request):
        self.let_in.wait(PATIENCE)
        super().finish_request(*request)


class SlowMailServer(MailServer):
    async def handle_RCPT(self, *command):
        await asyncio.to_thread(self.let_in.wait, PATIENCE)
        return await super().handle_RCPT(*command)


def test_they_wait_before_their_last_step_and_then_succeed_once(start_engine, provider, tmp_path):
    with SlowSite() as site, SlowMailServer() as server:
        site.let_in = server.let_in = threading.Event()
        settings = {"TADPOLE_LEASE_SECS": LEASE_SECS, "FETCH_ALLOW": "127.0.0.1"}
        engine = start_engine(**settings, **server.settings())
        log, lock = tmp_path / "mcp.jsonl", tmp_path / "lock"
        scripted = mcp_servers.scripted(log)
        words = [str(lock), scripted["command"], *scripted["args"]]
        mcp_servers.add(engine, "slow", {"command": "flock", "args": words})
        engine.kill("worker-1")  # so that the server has to start again
        mcp_servers.allow(engine, *TOOLS)
        page = site.serve("/page", "Ponds are deep.", "text/plain")
        note = engine.data / "vault/pond.md"
        note.parent.mkdir(exist_ok=True)
        provider.script = steps(
            calls(
                call("fetch_url", url=site.redirect("/", page)),
                call("send_email", to="ada@example.com", subject="Ponds", body="Deep."),
                call("mcp_slow_whoami"),
                call("archive_to_vault", filename="pond.md", content="Shallow at the edge."),
            )
        )

        def effects():
            return [
                sum(path == "/page" for path, _ in site.visits),
                len(server.mails),
                len(mcp_servers.received(log, "tools/call")),
                note.read_text().count("Shallow"),
            ]

        with note.open("w") as held_note, lock.open("w") as held_lock:
            for held in (held_note, held_lock):
                fcntl.flock(held, fcntl.LOCK_EX)
            mission_id = engine.send(engine.create_agent("clerk", skills=TOOLS))
            wait_until(lambda: site.connections and server.logins, "the calls to start")
            engine.freeze("keeper")
            time.sleep(LEASE_SECS)  # nothing shows when a worker stops trusting its lease
        site.let_in.set()
        wait_until(lambda: site.connections > 1, "the redirect")
        wait_until(lambda: len(mcp_servers.received(log, "notifications/initialized")) > 1, "MCP")
        assert effects() == [0, 0, 0, 0]
        engine.thaw("keeper")

        engine.wait(mission_id, ["completed"])
        results = engine.journal(mission_id, "tool_result")
        assert [one["text"] for one in results if one["failed"]] == []
        assert effects() == [1, 1, 1, 1]
