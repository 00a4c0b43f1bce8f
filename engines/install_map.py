"""The Neural Map's engine, Universal Ctags: the system's, or else a copy that needs no root."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from steps import Trouble, copy, from_conda_forge, run, tell

PACKAGE = "universal-ctags"
NAMES = ("ctags-universal", "universal-ctags", "ctags")
SANDBOX_PATH = "/usr/local/bin:/usr/bin:/bin"
BY_HAND = f'Install it with the system\'s own tool: "sudo apt-get install {PACKAGE}" on Debian.'


def works(program: str | Path | None) -> bool:
    if not program:
        return False
    try:
        said = subprocess.run([program, "--version"], capture_output=True).stdout
    except OSError:
        return False
    return said.startswith(b"Universal Ctags")


def from_debian(program: Path) -> None:
    tell(f"Unpacking Debian's {PACKAGE}")
    program.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=program.parent) as folder:
        fetch = 'cd "$1" && apt-get download "$2" && dpkg-deb -x ./*.deb .'
        run("sh", "-c", fetch, "fetch", folder, PACKAGE, advice=BY_HAND)
        copy(Path(folder, "usr/bin/ctags-universal"), program)
    program.chmod(0o755)


def install(folder: Path, _options: argparse.Namespace) -> None:
    program = folder / "bin/ctags"
    if works(program) or any(works(shutil.which(name, path=SANDBOX_PATH)) for name in NAMES):
        return
    if not from_conda_forge(folder, PACKAGE) and shutil.which("apt-get"):
        from_debian(program)
    if not works(program):
        raise Trouble(f"No working Universal Ctags could be fetched. {BY_HAND}")
