"""Up to and past the limits on what models, tools and outside servers send."""

import itertools
import json

import pytest

from tests.harness import call, calls, mcp_servers, say, steps
from tests.harness.inboxes import MailServer
from tests.harness.library import Library
from tests.harness.site import Site

from .capping import MIB, capped_engine, gives_figure, most, quickly, x

TOOLS = "read_file list_files share_finding remember update_working_memory search_memory"
TOOLS += " ask_operator query_table fetch_url send_email web_search"
VALUES = most("lib/json_bounds.h MOST_JSON_VALUES")
CONTAINERS = most("lib/json_bounds.h MOST_JSON_CONTAINERS")
TOO_MANY = f"more than {CONTAINERS} objects"

numbers = itertools.count()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Library() as library, Site() as site, MailServer() as mail:
        settings = {"FETCH_ALLOW": "127.0.0.1", "SEARXNG_URL": site.url, **mail.settings()}
        with capped_engine(tmp_path_factory.mktemp("e"), library, **settings) as engine:
            engine.site, engine.mail = site, mail
            engine.add_model("scripted", context_window=10**7)
            engine.create_agent("user", skills=TOOLS.split(), budget_usd=None)
            mcp_servers.allow(engine, "fetch_url", "send_email", "web_search")
            yield engine


@pytest.fixture
def capped(running):
    running.provider.reset()
    return running


def finish(engine, script, **fields):
    engine.provider.script = script
    return engine.finish("user", f"Task {next(numbers)}.", **fields)


def results(engine, reply):
    mission = finish(engine, steps(reply, say("Done.")))
    assert mission["status"] == "completed", mission["error"]
    return engine.provider.requests[-1].results


def objects(count):
    return "[" + "{}," * (count - 1) + "{}]"


def costliest():
    """As many objects and members as one text may have."""
    members = (f'"{at:x}":""' for at in range(VALUES - CONTAINERS - 100))
    return f"[{objects(CONTAINERS - 100)},{{{','.join(members)}}}]"


def searches(count):
    return calls(*(call("search_memory", query=f"word{at}") for at in range(count)))


def redirected(engine, count):
    url = engine.site.serve("/0", "Arrived.")
    for at in range(count):
        url = engine.site.redirect(f"/{at + 1}", url)
    return call("fetch_url", url=url)


def mail(engine, to=1, files=1, size=1):
    (engine.workspace() / "attached").write_bytes(bytes(size))
    addresses = ", ".join(f"p{at}@example.test" for at in range(to))
    return call("send_email", to=addresses, subject="S", body="B", attachments=["attached"] * files)


def query(engine, sql, tables=1):
    for at in range(tables):
        (engine.workspace() / f"t{at}.csv").write_text("a,b\n1,2\n")
    return call("query_table", sql=sql)


def read(engine, size):
    (engine.workspace() / "long.txt").write_text(("x" * 99 + "\n") * (size // 100) + x(size % 100))
    return call("read_file", filename="long.txt")


# By the constant, the turn at a given size.
TURNS = {
    "keeper/store_tools.c MOST_FINDING_BYTES": lambda _, n: call(
        "share_finding", topic="T", finding=x(n)
    ),
    "keeper/recall.c MOST_NOTE_BYTES": lambda _, n: call("remember", text=x(n)),
    "keeper/recall.c MOST_SEARCHES": lambda _, n: searches(n),
    "sql/store/notes.h MOST_NOTES_BYTES": lambda _, n: call("update_working_memory", memory=x(n)),
    "engine-worker/run/next.c MOST_WORKER_CALLS": lambda _, n: calls(*[call("list_files")] * n),
    "lib/workspace.c MOST_TEXT_BYTES": read,
    "reader/query/select.c MOST_SQL_BYTES": lambda engine, n: query(engine, "SELECT 1".ljust(n)),
    "reader/query/select.c MOST_TABLES": lambda engine, n: query(
        engine, " UNION ".join(f"SELECT a FROM t{at}" for at in range(n)), n
    ),
    "engine-worker/web/fetch.c MOST_REDIRECTS": redirected,
    "engine-worker/web/fetch.c MOST_TEXT_MIB": lambda engine, n: call(
        "fetch_url", url=engine.site.serve(f"/text{n}", x(n), "text/plain")
    ),
    "lib/mail.h MOST_RECIPIENTS": lambda engine, n: mail(engine, to=n),
    "engine-worker/messages/email.c MOST_ATTACHMENTS": lambda engine, n: mail(engine, files=n),
    "engine-worker/messages/email.c MOST_ATTACHED_BYTES": lambda engine, n: mail(engine, size=n),
}


@pytest.mark.parametrize("constant", TURNS)
def test_a_tool(capped, constant):
    limit, turn = most(constant), TURNS[constant]

    within = results(capped, turn(capped, limit))
    with quickly(capped):
        (error,) = [one for one in results(capped, turn(capped, limit + 1)) if "Error" in one[:9]]

    assert not [one[:300] for one in within if one.startswith("Error")]
    assert gives_figure(error, limit), error


def test_options_in_a_question(capped):
    limit = most("keeper/gate.c MOST_OPTIONS")
    asked = call("ask_operator", question="Which?", options=[*map(str, range(limit + 1))])

    assert gives_figure(results(capped, asked)[0], limit)


def test_a_fetched_document(capped):
    limit = most("engine-worker/web/fetch.c MOST_PACKED_MIB")
    url = capped.site.serve("/a.pdf", b"%PDF-1.4\n" + bytes(limit), "application/pdf")

    with quickly(capped):
        assert gives_figure(results(capped, call("fetch_url", url=url))[0], limit)


def test_a_statements_memory(capped):
    rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100)"
    sql = f"{rows} SELECT count(DISTINCT printf('%.*c', 8000000 + i, 'x')) FROM n"

    (error,) = results(capped, query(capped, sql))

    assert gives_figure(error, most("reader/query/select.c MOST_HEAP_MIB")), error


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (lambda: say(x(most("engine-worker/providers/reply.c MOST_BYTES") + 1)), "4 MiB"),
        (lambda: calls(*[call("list_files")] * 1025), "1024 tool calls"),
        (lambda: say("").but(calls=[("list_files", objects(MIB))]), TOO_MANY),
        (lambda: say("").but(calls=[("list_files", objects(CONTAINERS // 2))] * 20), TOO_MANY),
    ],
    ids=["bytes", "calls", "one call's values", "all calls' values"],
)
def test_a_models_reply(capped, reply, words):
    assert words in finish(capped, reply())["error"]


def test_the_costliest_arguments_that_are_parsed(capped):
    for arguments in (costliest(), costliest()[:-1]):
        (error,) = results(capped, say("").but(calls=[("list_files", arguments)]))
        assert "because of its arguments" in error


@pytest.mark.parametrize("opening", ["", "<tool_call>", "<function=list_files>"])
def test_an_answer_that_looks_like_a_written_call(capped, opening):
    mission = finish(capped, say(f'{opening}{{"name": "list_files", "arguments": {objects(MIB)}}}'))

    assert mission["status"] == ("failed" if opening else "completed")
    assert not capped.journal(mission["id"], "tool_result")


@pytest.mark.parametrize("status", [200, 400])
def test_a_body_of_the_smallest_values(capped, status):
    capped.provider.pages["/v1/chat/completions"] = (status, f'{{"error": {objects(MIB)}}}')

    error = finish(capped, say("Unused."))["error"]

    assert (TOO_MANY if status == 200 else "400") in error


def test_an_answer_that_is_checked_against_a_schema(capped):
    schema = {"uniqueItems": True, "not": {"enum": [[1], [2]]}, "items": {"not": {"const": 1}}}
    expect = {"schema": schema, "retries": 0}

    assert finish(capped, say(costliest()), expect=expect)["status"] == "completed"
    with quickly(capped):
        assert TOO_MANY in finish(capped, say(objects(MIB)), expect=expect)["error"]


def test_a_search_engines_reply(capped):
    capped.site.serve("/search", f'{{"results": {objects(MIB)}}}', "application/json")

    with quickly(capped):
        assert results(capped, call("web_search", query="frogs"))[0].startswith("Error")


def test_an_mcp_servers_message(capped, tmp_path):
    server = mcp_servers.add(capped, "odd", mcp_servers.scripted(tmp_path / "log"))
    capped.create_agent("caller", skills=[server["skill"]], budget_usd=None)
    (name,) = [tool["name"] for tool in server["tools"] if "whoami" in tool["name"]]
    turns = [call(name, objects=count) for count in (CONTAINERS - 10, 3 * MIB, 1)]

    within, past, after = map(json.dumps, mcp_servers.use(capped, "caller", *turns))

    assert f"{CONTAINERS} objects" in past and "Error" not in within + after
