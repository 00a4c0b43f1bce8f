"""Code for the Neural Map to read, and the reader's own way of asking about it."""

import json
import subprocess

from .engine import BIN, ROOT
from .templates import write
from .waiting import PATIENCE

ENDINGS = (".c", ".h", ".py", ".ts", ".tsx")
FOLDERS = "cli engine-worker fcgi handlers keeper lib pulse-relay reader sql tests warden web/src"


def own_code():
    """This repository's, as {path: text}."""
    return {
        str(path.relative_to(ROOT)): path.read_text()
        for folder in FOLDERS.split()
        for ending in ENDINGS
        for path in (ROOT / folder).rglob(f"*{ending}")
        if "node_modules" not in path.parts
    }


class Map:
    def __init__(self, folder, programs=BIN):
        self.code, self.index, self.programs = folder / "code", folder / "index", programs
        self.code.mkdir(parents=True)
        self.index.touch()

    def put(self, files):
        write(self.code, files)
        return self

    def ask(self, ask, env=None, **question):
        with self.index.open("r+b") as index:
            done = subprocess.run(
                [self.programs / "tadpole-reader", "map", json.dumps({"ask": ask, **question})],
                stdin=index,
                cwd=self.code,
                env=env,
                capture_output=True,
                timeout=4 * PATIENCE,
            )
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return json.loads(done.stdout)

    def users(self, symbol, **question):
        """{name: match} of the direct dependents."""
        answer = self.ask("blast", symbol=symbol, depth=1, **question)
        return {one["name"]: one["match"] for one in answer["dependents"]}
