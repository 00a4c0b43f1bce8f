"""What the engines' installers share. It needs only the standard library."""

import http.client
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

CONDA_CLIENTS = ("micromamba", "mamba", "conda")


class Trouble(Exception):
    """A sentence for the person who is installing."""


def tell(doing: str) -> None:
    print(f"{doing} ...", flush=True)


def run(*command: str | Path, advice: str = "", **variables: str) -> None:
    """Quiet unless it fails."""
    ended = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | variables,
    )
    if ended.returncode:
        said = ended.stdout.decode(errors="replace").strip()[-1500:]
        raise Trouble(f"{Path(command[0]).name} failed. {advice}\n{said}")


def download(url: str, target: Path) -> None:
    """The target appears only when it is whole."""
    partial = target.with_name(f".{target.name}.part")
    try:
        with urllib.request.urlopen(url, timeout=300) as reply, open(partial, "wb") as file:
            shutil.copyfileobj(reply, file)
            if file.tell() != int(reply.headers.get("Content-Length", file.tell())):
                raise Trouble(f"The download of {url} broke off. Try again.")
        partial.replace(target)
    except (OSError, http.client.HTTPException) as error:
        raise Trouble(f"Cannot download {url}: {error}. Check the name and HF_ENDPOINT.") from None
    finally:
        partial.unlink(missing_ok=True)


def copy(source: Path, target: Path) -> None:
    partial = target.with_name(f".{target.name}.part")
    shutil.copyfile(source, partial)
    partial.replace(target)


def python_with(folder: Path, *installs: list[str]) -> Path:
    """A virtual environment, given pip's arguments for each install. Returns its Python."""
    python = folder / "bin/python"
    record = folder / "installed.txt"
    wanted = repr((sys.version_info[:2], installs))
    if python.exists() and record.exists() and record.read_text() == wanted:
        return python
    tell("Installing Python packages")
    advice = "On Debian, install python3-venv."
    run(sys.executable, "-I", "-m", "venv", "--clear", folder, advice=advice)
    for arguments in installs:
        # In a container, /tmp may be too small to unpack in.
        pip = (python, "-I", "-m", "pip", "install", "--no-cache-dir", "--only-binary=:all:")
        run(*pip, *arguments, TMPDIR=str(folder))
    record.write_text(wanted)
    return python


def from_conda_forge(folder: Path, package: str) -> bool:
    """False if this machine has no client for conda-forge."""
    client = next(filter(None, map(shutil.which, CONDA_CLIENTS)), None)
    if not client:
        return False
    tell(f"Installing {package} from conda-forge")
    shutil.rmtree(folder, ignore_errors=True)
    cache = folder.with_name(".packages")
    try:
        arguments = ("--yes", "--prefix", folder, "--override-channels", "-c", "conda-forge")
        run(client, "create", *arguments, package, CONDA_PKGS_DIRS=str(cache))
    finally:
        shutil.rmtree(cache, ignore_errors=True)
    return True
