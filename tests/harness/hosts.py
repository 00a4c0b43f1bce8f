"""Several hosts on one switch, each a network and mount namespace, for an @isolated test.

    with Network() as lan:
        far = lan.host("far")
        with Engine(folder, host=far).start() as engine: ...
        far.cut()

    test ── switch ── lan0 ┐     10.77.0.1 is the test, and 10.77.0.N host N. Multicast works.
         └────────── line0 ┴ host N     10.78.N.2, for the test alone. It is never cut.

Nothing leads out, since the test's own namespace has no way out either.
"""

import os
import subprocess

from .namespace import INSIDE
from .waiting import PATIENCE

TOOLS = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
SWITCH = "switch0"


def _ip(*steps, prefix=()):
    script = "\n".join(steps)
    subprocess.run([*prefix, "ip", "-batch", "-"], input=script, text=True, env=TOOLS, check=True)


class Host:
    """`address` is on the switch. `line` is where the test can always reach it."""

    def __init__(self, name, number):
        self.name, self.address, self.line = name, f"10.77.0.{number}", f"10.78.{number}.2"
        self._port = f"port{number}"
        # It holds the namespaces until its input closes, so it cannot outlive the test.
        self._holder = subprocess.Popen(
            [
                "unshare",
                "--net",
                "--mount",
                "--uts",
                "sh",
                "-c",
                'hostname "$0" && echo && exec cat',
            ]
            + [name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=TOOLS,
        )
        assert self._holder.stdout.readline(), f"No namespace could be made for {name}"
        self.pid = self._holder.pid
        _ip(
            f"link add name {self._port} type veth peer name lan0 netns {self.pid}",
            f"link set dev {self._port} master {SWITCH} up",
            f"link add name line{number} type veth peer name line0 netns {self.pid}",
            f"address add 10.78.{number}.1/24 dev line{number}",
            f"link set dev line{number} multicast off up",
        )
        _ip(
            "link set dev lo up",
            f"address add {self.address}/24 dev lan0",
            "link set dev lan0 up",
            "route add 224.0.0.0/4 dev lan0",
            f"address add {self.line}/24 dev line0",
            "link set dev line0 multicast off up",
            prefix=self.command(),
        )

    def command(self, *words, cwd="/"):
        """The command line that runs `words` on this host, as the same process."""
        enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--uts"]
        return [*enter, "env", f"--chdir={cwd}", *map(str, words)]

    def run(self, *words):
        """Runs a program that must succeed, and returns its output."""
        return subprocess.check_output(self.command(*words), env=TOOLS, text=True, timeout=PATIENCE)

    def hide(self, folder):
        """Covers a folder with an empty one, on this host alone."""
        self.run("mount", "-t", "tmpfs", "hidden", folder)

    def share(self, folder, at):
        """Mounts a folder that this host can still see at another place, as NFS would."""
        self.run("mkdir", "-p", at)
        self.run("mount", "--bind", folder, at)

    def cut(self):
        """Its packets vanish. Its link stays up, so no program is told."""
        _ip(f"link set dev {self._port} nomaster")

    def mend(self):
        _ip(f"link set dev {self._port} master {SWITCH}")
        self.run("ip", "neighbour", "flush", "dev", "lan0")

    def close(self):
        self._holder.communicate()


class Network:
    """Stop what runs on its hosts before leaving the `with`."""

    address = "10.77.0.1"

    def __enter__(self):
        assert os.environ.get(INSIDE), "A Network belongs in an @isolated test"
        self.hosts = []
        _ip(
            f"link add name {SWITCH} address 02:00:00:00:00:01 type bridge mcast_snooping 0",
            f"address add {self.address}/24 dev {SWITCH}",
            f"link set dev {SWITCH} up",
            f"route add 224.0.0.0/4 dev {SWITCH}",
        )
        return self

    def __exit__(self, *exception):
        for host in self.hosts:
            host.close()
        _ip(f"link delete dev {SWITCH}")

    def host(self, name):
        self.hosts.append(Host(name, len(self.hosts) + 2))
        return self.hosts[-1]
