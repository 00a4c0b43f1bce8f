"""What a newcomer meets: when "make run" sets up a model, and the pages that guide them."""

import re
import shutil

import pytest

from tests.harness import BIN, ROOT, call, steps

SET_UP = "The model is set up"


@pytest.fixture
def offers(new_engine, tmp_path):
    """Whether run.sh, under these settings, calls on local-model.sh, which here only says so."""
    scripts = tmp_path / "checkout/scripts"
    scripts.mkdir(parents=True)
    shutil.copy(ROOT / "scripts/run.sh", scripts)
    (scripts.parent / "build").symlink_to(BIN.parent)
    (scripts / "local-model.sh").write_text(f"#!/bin/sh\necho {SET_UP}\n")
    (scripts / "local-model.sh").chmod(0o755)

    def run(settings):
        done = new_engine(settings).run("bash", "-c", f"source {scripts}/run.sh; offer_model")
        assert done.returncode == 0, done.stderr
        return SET_UP in done.stdout

    return run


def test_an_embedder_does_not_pass_for_a_model(offers, provider):
    provider.models = {"nomic-embed-text": ["embedding"]}
    assert offers({"OLLAMA_HOST": provider.url})

    provider.models["small"] = ["completion"]
    assert not offers({"OLLAMA_HOST": provider.url})


@pytest.mark.parametrize(
    "wish", [{"LOCAL_MODEL": "1"}, {"LOCAL_MODEL_NAME": "qwen3:8b"}, {"LOCAL_MODEL_REPO": "a/b"}]
)
def test_a_model_that_is_asked_for_is_set_up_though_there_is_another(offers, provider, wish):
    assert offers({"OLLAMA_HOST": provider.url} | wish)


def test_a_build_is_announced_only_if_there_is_one(new_engine, tmp_path):
    """On the real Makefile, with a file that stands for the programs."""
    script = tmp_path / "scripts/dependencies.sh"
    script.parent.mkdir()
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    rules = (ROOT / "Makefile").read_text() + "program:\n\ttouch $@\n"
    (tmp_path / "Makefile").write_text(rules)
    command = ["make", "-C", tmp_path, "runnable", "PROGRAMS=program", "SHARED=", "WEB="]
    command += [f"BUILD={tmp_path}"]
    (tmp_path / "share/tadpole").mkdir(parents=True)
    engine = new_engine()

    first, second = engine.run(*command), engine.run(*command)

    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert "Building" in first.stderr and "Building" not in second.stderr


def test_the_first_mission_of_getting_started(shared):
    guide = (ROOT / "docs/getting-started.md").read_text()
    (block,) = [one for one in re.findall(r"```sh\n(.*?)```", guide, re.S) if "send" in one]
    shared.provider.script = steps(call("write_file", filename="welcome.md", content="Hello!"))

    done = shared.run("sh", "-ec", block.replace("$PWD/build/bin", str(shared.programs)))

    assert done.returncode == 0 and done.stdout.endswith("Hello!"), done.stderr


def test_troubleshooting_quotes_the_products_own_words():
    folders = ["cli", "engine-worker", "fcgi", "handlers", "keeper", "lib", "sql", "supervisor"]
    patterns = [*(f"{folder}/**/*.c" for folder in folders), "scripts/*.sh", "web/src/**/*.ts*"]
    source = "".join(path.read_text() for one in patterns for path in ROOT.glob(one))
    joined = re.sub(r'"\s+"', "", source)
    page = (ROOT / "docs/troubleshooting.md").read_text()
    quotes = re.findall(r'"([^"]+)"', page)

    assert quotes and [quote for quote in quotes if quote not in joined] == []


def test_make_run_installs_all_that_the_package_recommends():
    control = (ROOT / "deploy/debian/control").read_text()
    needs = re.search(r"RUN_NEEDS='(.*?)'", (ROOT / "scripts/dependencies.sh").read_text(), re.S)

    assert set(re.search(r"^Recommends: (.*)", control, re.M)[1].split(", ")) <= set(
        needs[1].split()
    )
