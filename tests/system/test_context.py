"""A long run is made to fit its model, and repeated reads come from a cache."""

import itertools
import json
import os
import re

import pytest

from tests.harness import call, calls, http_error, say, steps, wait_until

SETTINGS = {"MAX_TURNS": 200}
AGENT = "3"
TASK = "Read everything."
OVERFLOW = http_error(400, "This model's maximum context length is 3000 tokens.")
REST = re.compile(r'\n\[Cut to save room.* id "(?P<id>[\d.]+)" and offset (?P<offset>\d+)\.\]$')
numbers = itertools.count()


def model(engine, **fields):
    name = f"model-{next(numbers)}"
    engine.add_model(name, **fields)
    engine.put(f"/v1/agents/{AGENT}", {"budget_usd": None})
    return {"model_id": name}


def tokens(request):
    return len(json.dumps(request.body, ensure_ascii=False, separators=(",", ":")).encode()) // 4


def write(engine, name, lines):
    text = "".join(f"{name}, line {number}: café\n" for number in range(lines))
    (engine.workspace("cl-chain-a") / name).write_text(text)
    return text


@pytest.mark.parametrize("limit", [{"capabilities": {"context_window": 4000}}, {"tpd": 10**9}])
def test_a_long_output_is_cut_and_the_whole_can_be_read_in_pages(shared, limit):
    whole, pages = write(shared, "long.txt", 800), []

    def reader(request):
        if not request.turn:
            return call("read_file", filename="long.txt")
        rest = REST.search(request.results[0])
        pages.append(REST.sub("", request.results[0]))
        return (
            call("read_output", id=rest["id"], offset=int(rest["offset"])) if rest else say("Ok.")
        )

    shared.provider.script = reader
    mission = shared.complete(AGENT, TASK, **model(shared, **limit))

    assert "".join(pages) == whole
    assert shared.journal(mission["id"], "tool_result")[0]["text"] == whole
    if "tpd" in limit:
        assert (len(pages), shared.journal(mission["id"], "compacted")) == (1, [])
        return
    assert all(tokens(one) + one.max_output <= 4000 for one in shared.provider.requests)
    first = shared.journal(mission["id"], "compacted")[0]
    assert "context window of 4000" in first["limit"]
    assert [(cut["name"], cut["bytes"]) for cut in first["cut"]] == [
        ("read_file", len(whole.encode()))
    ]


def test_old_turns_go_whole_while_the_task_and_recent_ones_stay(shared):
    made = itertools.count()

    def writer(request):
        step = next(made)
        if step == 30:
            return say("Done.")
        note = call("write_file", filename=f"notes/{step}.md", content="word " * 200)
        return calls(note, call("list_files", dir="nowhere"))

    shared.provider.script = writer
    window = model(shared, capabilities={"context_window": 5000})
    mission = shared.complete(AGENT, TASK, **window)

    requests = shared.provider.requests  # the provider refuses a result without its call
    assert all(tokens(one) + one.max_output <= 5000 for one in requests)
    assert all(one.task.startswith(TASK) for one in requests)
    last = shared.journal(mission["id"], "compacted")[-1]
    assert requests[-1].task == TASK + last["note"]
    assert f"{last['turns_dropped']}.1 write_file" in last["note"]
    assert requests[-1].turn == 30 - last["turns_dropped"] >= 2
    assert "notes/29.md" in requests[-1].results[0]


def test_a_prompt_is_made_to_fit_the_tokens_of_a_minute(shared):
    write(shared, "long.txt", 800)
    shared.provider.script = steps(call("read_file", filename="long.txt"), say("Done."))

    mission_id = shared.send(AGENT, TASK, **model(shared, tpm=5000))

    (entry,) = wait_until(lambda: shared.journal(mission_id, "compacted"), "the prompt to shrink")
    assert "token limit of 5000" in entry["limit"]
    assert entry["after"] <= 3750 < entry["before"]


def test_digits_count_for_more_than_prose(shared):
    window = model(shared, capabilities={"context_window": 8000})
    compacted = []
    for text in ("a word, " * 1500, "1234567," * 1500):
        (shared.workspace("cl-chain-a") / "dense.txt").write_text(text)
        shared.provider.script = steps(call("read_file", filename="dense.txt"), say("Done."))
        compacted.append(len(shared.journal(shared.complete(AGENT, **window)["id"], "compacted")))

    assert compacted == [0, 1]


def test_a_provider_that_finds_it_too_long_gets_a_shorter_prompt(shared):
    write(shared, "long.txt", 800)
    work = steps(call("read_file", filename="long.txt"), say("Done."))
    shared.provider.script = lambda one: OVERFLOW if tokens(one) > 3000 else work(one)

    mission = shared.complete(AGENT, TASK, **model(shared))

    sizes = [tokens(one) for one in shared.provider.requests[1:]]
    assert sizes == sorted(set(sizes), reverse=True)
    assert len(shared.journal(mission["id"], "compacted")) == len(sizes) - 1 > 0


def test_a_task_that_can_never_fit_fails_and_says_what_to_do(shared):
    shared.provider.script = OVERFLOW

    mission = shared.finish(AGENT, "word " * 5000, **model(shared))

    assert (mission["status"], len(shared.provider.requests)) == ("failed", 1)
    assert "maximum context length" in mission["error"]
    assert "larger context window" in mission["error"]


def test_the_cache_serves_repeats_and_is_never_stale(shared):
    folder = shared.workspace("cached")
    path = folder / "price.txt"
    path.write_text("Price: 10")
    both = calls(call("read_file", filename="price.txt"), call("grep_search", query="price"))
    shared.provider.script = steps(both)

    def look(cluster="cached"):
        mission = shared.complete(AGENT, cluster_id=cluster)
        results = shared.journal(mission["id"], "tool_result")
        assert all(entry["files"] for entry in results if entry.get("cached"))
        return mission["result"], [entry["name"] for entry in results if entry.get("cached")]

    def cached():
        wait_until(lambda: len(look()[1]) == 2, "both calls to come from the cache")

    cached()
    assert "Price: 10" not in look("elsewhere")[0]
    before = path.stat()
    with path.open("r+") as same_inode:
        same_inode.write("Price: 20")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert look() == ("Price: 20\nprice.txt:1: Price: 20", [])

    cached()
    (folder / "more.txt").write_text("price list")
    assert look() == ("Price: 20\nmore.txt:1: price list\nprice.txt:1: Price: 20", ["read_file"])
    path.unlink()
    assert "Price" not in look()[0]
