"""Records a release: python -m tests.compat NAME [FOLDER OF ITS PROGRAMS]"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.harness import RELEASE_BIN, Engine
from tests.harness.embedder import Embedder

from . import sample, surface


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def record(archive, built, folder):
    # The database notes where the programs are, and the archive should not tell of this machine.
    programs = shutil.copytree(built, folder / "bin")
    shutil.copytree(built.parent / "share", folder / "share")
    with Embedder() as provider, Engine(folder, sample.SETTINGS, programs) as engine:
        engine.start()
        facts = {"surface": surface.read(engine), "pages": surface.pages(engine)}
        facts |= sample.fill(engine, provider)
        engine.kill_all()
    shutil.rmtree(engine.data / "run")
    (folder / "facts.json").write_text(json.dumps(facts, indent=1))
    with tarfile.open(archive, "x:xz") as packed:
        for name in ("facts.json", "data"):
            packed.add(folder / name, name, filter=without_owner)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    archive = Path(__file__).with_name("releases") / f"{sys.argv[1]}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} is there already, and a release is recorded only once.")
    with tempfile.TemporaryDirectory() as folder:
        record(archive, Path(sys.argv[2]) if sys.argv[2:] else RELEASE_BIN, Path(folder))
    print(f"Recorded {archive}")
