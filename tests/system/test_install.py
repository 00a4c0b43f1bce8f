"""make install, and the demo script."""

import re
import shutil

import pytest

from tests.harness import BIN, ROOT, Gate, call, calls, http_error, say, steps, team
from tests.harness.deployment import Tls, copy_built_checkout, run_showcase


def test_an_installed_engine_needs_no_checkout(new_engine, provider, tmp_path):
    checkout, stage = tmp_path / "checkout", tmp_path / "staging area"
    engine = new_engine(programs=stage / "opt/tadpole/bin")
    tls = Tls(tmp_path / "tls")
    engine.env |= tls.settings
    copy_built_checkout(checkout)

    done = engine.run("make", "-C", checkout, "install", f"DESTDIR={stage}", "PREFIX=/opt/tadpole")
    assert done.returncode == 0, done.stderr
    shutil.rmtree(checkout)

    assert not any(path.is_symlink() for path in stage.rglob("*"))
    engine.start().connect(provider)
    assert engine.cli("send", "1", "Hello.").stdout == "Done.\n"
    run_showcase(engine, tls)
    assert (stage / "opt/tadpole/share/tadpole/docs/api.md").is_file()
    assert (stage / "opt/tadpole/share/man/man1/tadpole.1").read_text().startswith(".TH TADPOLE")
    assert "Tadpole" in engine.http.get("/").text
    found = [engine.http.get(path).status_code for path in ("/app.js", "/package.json", "/src/")]
    assert found == [200, 404, 404]


def demo_team():
    together = Gate(3)

    def start_specialists(request):
        samples = re.findall(r"samples/\w+\.md", request.task)
        return calls(*(call("spawn_subagent", role="Analyst", message=name) for name in samples))

    def write_brief(request):
        return call(
            "write_file", filename="competitive_brief.md", content="\n".join(request.results)
        )

    return team(
        {
            "1": steps(lambda request: call("issue_alpha_directive", directive=request.task)),
            "2": steps(start_specialists, write_brief, say("Saved the brief.")),
        },
        others=steps(
            lambda request: call("read_file", filename=request.task.split()[0]).after(together)
        ),
    )


def run_demo(engine, folder):
    checkout = folder / "checkout"
    (checkout / "scripts").mkdir(parents=True)
    for script in ("demo.sh", "run.sh"):  # not local-model.sh, which would download
        shutil.copy(ROOT / "scripts" / script, checkout / "scripts")
    (checkout / "defaults").symlink_to(ROOT / "defaults")
    (checkout / "build").symlink_to(BIN.parent)
    return engine.run(checkout / "scripts/demo.sh")


def test_the_demo_starts_an_engine_and_shows_the_brief(new_engine, provider, tmp_path):
    provider.script = demo_team()
    engine = new_engine({"OLLAMA_HOST": provider.url})

    done = run_demo(engine, tmp_path)

    assert done.returncode == 0, done.stderr
    assert f"open {engine.url}/#" in done.stderr
    for sample in (ROOT / "defaults/demo/samples").iterdir():
        assert sample.read_text().strip() in done.stdout.partition("-- competitive_brief.md --")[2]
        assert re.search(rf"^samples/{sample.name} +read ", done.stdout, re.MULTILINE)
    assert str(engine.workspace() / "competitive_brief.md") in done.stdout
    assert not (engine.data / "run/pids.json").exists()


INVENTS = steps(
    call("read_file", filename="samples/quillfern.md"),
    call("write_file", filename="competitive_brief.md", content="All three are good."),
)


@pytest.mark.parametrize(
    ("chief", "complaint"),
    [
        (say("I saved it to competitive_brief.md."), "ended without writing"),
        (
            steps(call("issue_alpha_directive", directive="Write it.")),
            "No agent was seen to read samples/brindlewick.md samples/marrowgate.md.",
        ),
        (http_error(400, "Out of order"), "Out of order"),
    ],
    ids=["only claimed", "invented", "failed"],
)
def test_the_demo_says_what_went_wrong(shared, tmp_path, chief, complaint):
    shared.provider.script = team({"1": chief, "2": INVENTS})
    (shared.workspace() / "competitive_brief.md").write_text("An earlier demo's.")

    done = run_demo(shared, tmp_path)

    assert done.returncode == 1 and complaint in done.stderr, done.stderr
    assert "model call" in done.stdout and "An earlier demo's" not in done.stdout
    assert shared.get("/v1/agents/1")  # an engine that it found running is left so
