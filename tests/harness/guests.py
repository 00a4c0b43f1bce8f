"""Workers that join an engine, and the Redis between them, as docs/scaling.md has them."""

import re
import shutil
import subprocess
from pathlib import Path

from .engine import ROOT, SANITIZER_REPORT, reserve_port
from .waiting import PATIENCE, wait_until

SHARED = ("workspaces", "versions", "vault")
PASSWORDS = {"ENGINE_PASSWORD": "for-the-engine", "WORKER_PASSWORD": "for/the@worker"}


def from_the_manual(start, **values):
    """The block of code that begins so, with its words in capitals filled in."""
    manual = (ROOT / "docs/scaling.md").read_text()
    block = re.search(rf"```\w+\n *({re.escape(start)}.*?)```", manual, re.S)[1]
    for name, value in {**PASSWORDS, **values}.items():
        block = block.replace(name, str(value))
    return re.sub(r"(?m)^ +", "", block)


class Program:
    """A process with a log, which leaving the `with` ends."""

    def __init__(self, command, log, host=None, **options):
        self._log = Path(log)
        with self._log.open("w") as output:
            self.process = subprocess.Popen(
                host.command(*command) if host else list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **options,
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        assert not SANITIZER_REPORT.search(self.log), self.log

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, words):
        wait_until(lambda: words in self.log or self.process.poll() is not None, repr(words))
        assert words in self.log, self.log
        return self

    def exit_status(self):
        return self.process.wait(PATIENCE)


class Redis(Program):
    def __init__(self, folder, address="127.0.0.1", more=""):
        with reserve_port() as holder:
            self.address, self.port = address, holder.getsockname()[1]
            config = from_the_manual("# redis.conf\n", ENGINE_HOST=address)
            (folder / "redis.conf").write_text(f"{config}port {self.port}\n{more}")
            super().__init__(["redis-server", "./redis.conf"], folder / "redis.log", cwd=folder)
            self.wait_for("eady to accept connections")

    def url(self, user, place=None):
        """`place` is another name for the host, or the path of a socket."""
        password = PASSWORDS[f"{user.upper()}_PASSWORD"].replace("/", "%2F").replace("@", "%40")
        if isinstance(place, Path):
            return f"unix://{user}:{password}@{place}"
        return f"redis://{user}:{password}@{place or self.address}:{self.port}"


def furnish(folder, engine, host=None):
    """A worker's folder. On a host, the engine's own data folder is then out of sight."""
    folder.mkdir()
    shutil.copy(engine.data / "engine.key", folder)
    for name in SHARED:
        if host:
            host.share(engine.data / name, folder / name)
        else:
            (folder / name).symlink_to(engine.data / name)
    if host:
        host.hide(engine.data)
    return folder


class Guest(Program):
    """`tadpole worker`, with none of the engine's settings."""

    def __init__(self, engine, folder, url, *flags, host=None):
        command = [engine.programs / "tadpole", "worker", "--data", folder, *flags]
        env = {"PATH": engine.env["PATH"], "HOME": str(folder), "REDIS_URL": url}
        super().__init__(command, f"{folder}.log", host, env=env)

    def joined(self):
        self.id = re.search(r"as (\S+)\.", self.wait_for("Joined the engine as").log)[1]
        return self
