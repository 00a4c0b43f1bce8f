"""Tools that leave the worker: the sandbox, the reader, MCP servers, the web and messages."""

import logging

from tests.harness import call, mcp_servers, steps
from tests.harness.inboxes import Hooks, MailServer
from tests.harness.site import Site

from ..chore import Chore


class Code(Chore):
    skills = ("execute_shell",)

    def reply(self, request, name):
        return steps(call("execute_shell", command=f"echo ran >>{name}; echo {name}"))(request)

    def do(self, name):
        path = self.folder / name
        path.touch()
        (result,) = self.complete(name, replies=2)["results"]
        if self.check_once(path.read_text().count("ran"), result):
            assert name in result
        path.unlink()


class Script(Chore):
    """A script skill gets its arguments, and runs once."""

    skills = ("tally",)
    CODE = """import json, os
name = json.loads(os.environ["TADPOLE_SKILL_ARGS"])["name"]
with open(name, "a") as file:
    file.write("ran")
print("Tallied", name)
"""

    def set_up(self):
        script = {"name": "tally", "description": "Tallies.", "code": self.CODE}
        permissions = ["filesystem:read", "filesystem:write"]
        self.user.put("/v1/skills/scripts/tally", script | {"permissions": permissions})
        super().set_up()

    def reply(self, request, name):
        return steps(call("tally", name=name))(request)

    def do(self, name):
        path = self.folder / name
        path.touch()
        (result,) = self.complete(name, replies=2)["results"]
        if self.check_once(path.read_text().count("ran"), result):
            assert f"Tallied {name}" in result, result
        path.unlink()


class Table(Chore):
    skills = ("query_table",)

    def reply(self, request, name):
        return steps(call("query_table", sql=f"SELECT sum(amount) FROM {name}"))(request)

    def do(self, name):
        path = self.folder / f"{name}.csv"
        path.write_text("item,amount\n" + "Tea,0.10\nCake,2.21\n" * 100)
        (result,) = self.complete(name, replies=2)["results"]
        assert "\n231\n" in result, result
        path.unlink()


class CodeMap(Chore):
    """The index, which every worker shares, follows the files."""

    skills = ("code_map",)

    def reply(self, request, name):
        return steps(call("code_map", symbol=name))(request)

    def do(self, name):
        path = self.folder / f"{name}.py"
        path.write_text(f"def {name}():\n    pass\n\ndef user_of_{name}():\n    {name}()\n")
        (result,) = self.complete(name, replies=2)["results"]
        assert f"user_of_{name}" in result, result
        path.unlink()


class Fetch(Chore):
    skills = ("fetch_url",)

    def settings(self):
        self.site = self.office.enter_context(Site())
        return {"FETCH_ALLOW": "127.0.0.1"}

    def reply(self, request, name):
        return steps(call("fetch_url", url=f"{self.site.url}/{name}"))(request)

    def decide(self, question, name):
        return {"decision": "approved"}  # a page may be read again

    def do(self, name):
        self.site.redirect(f"/{name}", f"/{name}/page")
        self.site.serve(f"/{name}/page", f"<h1>About {name}</h1>" + "<p>Ponds are deep.</p>" * 50)
        (result,) = self.complete(name, replies=2)["results"]
        assert f"# About {name}" in result and "<untrusted-" in result, result


class Mcp(Chore):
    """One server lasts, and another crashes at every call. No call is made twice."""

    skills = ("mcp_steady_whoami", "mcp_frail_crash")

    def set_up(self):
        self.logs = {name: self.office.folder / f"{name}.jsonl" for name in ("steady", "frail")}
        for name, log in self.logs.items():
            mcp_servers.add(self.user, name, mcp_servers.scripted(log, env={"OWN": "pond"}))
        mcp_servers.allow(self.user, *self.skills)
        super().set_up()

    def reply(self, request, name):
        return steps(*(call(tool, chore=name) for tool in self.skills))(request)

    def do(self, name):
        answer, _ = self.complete(name, replies=3)["results"]
        steady, frail = (log.read_text().count(name) for log in self.logs.values())
        if self.check_once(steady, answer):
            assert "pond" in answer, answer
        assert frail <= 1


class Message(Chore):
    skills = ("notify_discord", "send_email")

    def settings(self):
        self.discord = self.office.enter_context(Hooks())
        logging.getLogger("mail.log").setLevel(logging.ERROR)  # it warns itself at each login
        self.server = self.office.enter_context(MailServer())
        return {**self.server.settings(), "DISCORD_WEBHOOK": self.discord.url("/api/webhooks/1/a")}

    def reply(self, request, name):
        mail = call("send_email", to="ada@example.com", subject=name, body="News.")
        return steps(call("notify_discord", message=name), mail)(request)

    def do(self, name):
        posted, mailed = self.complete(name, replies=3)["results"]
        self.check_once(sum(name in post.text for post in list(self.discord.posts)), posted)
        self.check_once(sum(mail["Subject"] == name for mail in list(self.server.mails)), mailed)
