"""Helpers for the mesh: pairing engines, a scripted node, and Avahi on a test's own hosts."""

import base64
import contextlib
import ctypes
import hashlib
import json
import os
import subprocess
import time

import httpx

from .hosts import TOOLS
from .waiting import PATIENCE, wait_until

NODES = "/v1/infra/nodes"
KNOWLEDGE = "/v1/mesh/knowledge"
ALL = ["status", "knowledge", "tasks", "pulls"]


def switch_on(engine, name, **switches):
    engine.node_id = engine.put("/v1/mesh", {"enabled": True, "name": name, **switches})["id"]
    return engine


def pair(host, guest, allow=("status", "knowledge"), address=None, **terms):
    """Each allows the other the same."""
    terms = {"allow": list(allow), **terms}
    code = host.post("/v1/mesh/invitations", terms)["code"]
    return guest.post("/v1/mesh/pair", {"code": code, "address": address, **terms})


def sees(engine, other, condition):
    """Waits until what `engine` knows of `other` meets the condition, and returns that."""

    def met():
        node = engine.get(f"{NODES}/{other.node_id}")
        return node if condition(node) else None

    engine.post(f"{NODES}/{other.node_id}/sync")
    return wait_until(met, "news of the other node")


def share(engine, text, route="/v1/memory/notes"):
    note = engine.post(route, {"text": text})["id"]
    engine.put(f"{KNOWLEDGE}/{note}", None)
    return note


def shared_texts(engine):
    return sorted(note["text"] for note in engine.get_all(KNOWLEDGE))


def converge(engines, texts):
    wait_until(
        lambda: all(shared_texts(one) == sorted(texts) for one in engines), "the notes to spread"
    )


def _encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decode(text):
    return base64.urlsafe_b64decode(text + "==")


def _sodium(function, size, *arguments):
    """Calls a function of libsodium whose first argument is its output."""
    out = ctypes.create_string_buffer(size)
    wide = [ctypes.c_ulonglong(one) if isinstance(one, int) else one for one in arguments]
    assert getattr(ctypes.CDLL("libsodium.so"), f"crypto_{function}")(out, *wide) == 0
    return out.raw


class Peer:
    """A node that only asks, written from docs/mesh.md. The same `seed` makes the same node."""

    def __init__(self, engine, name="scripted", seed=None):
        self.engine, self.name = engine, name
        self._secret = ctypes.create_string_buffer(64)
        self.key = _sodium("sign_seed_keypair", 32, self._secret, seed or os.urandom(32)).hex()
        self.node_id = hashlib.sha256(self.key.encode()).hexdigest()[:32]
        self.to = engine.get("/v1/mesh")["public_key"]
        self._box_keys = (
            _sodium("sign_ed25519_pk_to_curve25519", 32, bytes.fromhex(self.to)),
            _sodium("sign_ed25519_sk_to_curve25519", 32, self._secret),
        )

    def envelope(self, deed, arguments, age_secs=0):
        at = int((time.time() - age_secs) * 1000)
        content = {"deed": deed, "arguments": arguments, "at": at, "nonce": os.urandom(16).hex()}
        letter = {"from": self.key, "to": self.to, "kind": "request", "content": content}
        plain, nonce = json.dumps(letter).encode(), os.urandom(24)
        box = _sodium("box_easy", len(plain) + 16, plain, len(plain), nonce, *self._box_keys)
        return {"from": self.key, "box": _encode(nonce + box)}

    def post(self, envelope):
        url = f"{self.engine.url}/v1/mesh/inbox"
        return httpx.post(url, json=envelope, trust_env=False, verify=False, timeout=PATIENCE)

    def open(self, response):
        data = _decode(response.raise_for_status().json()["box"])
        nonce, box = data[:24], data[24:]
        plain = _sodium("box_open_easy", len(box) - 16, box, len(box), nonce, *self._box_keys)
        return json.loads(plain)["content"]

    def ask(self, deed, **arguments):
        """{reply} or {status, error}."""
        return self.open(self.post(self.envelope(deed, arguments)))

    def pairing(self, code):
        """Its port is one that the engine's test holds, and where nothing listens."""
        secret = _decode(code.removeprefix("tadpole-pair-")[:-4])[32:].hex()
        port = self.engine._ports[1].getsockname()[1]
        return self.envelope(
            "pair", {"secret": secret, "name": self.name, "version": "2.0.0", "port": port}
        )

    def pair(self, *allow, **terms):
        code = self.engine.post("/v1/mesh/invitations", {"allow": allow, **terms})["code"]
        assert "reply" in self.open(self.post(self.pairing(code)))
        return self

    def note(self, text, note_id=None):
        """Signed. With no text, it is the deletion of `note_id`."""
        note = {"origin": self.key, "id": note_id or os.urandom(16).hex()}
        said = f"tadpole-note-deleted\n{self.key}\n{note['id']}\n"
        if text:
            note |= {"author": self.name, "at": 1000, "untrusted": False, "text": text}
            said = f"tadpole-note\n{self.key}\n{note['id']}\n{self.name}\n1000\n0\n{text}"
        data = said.encode()
        signature = _sodium("sign_detached", 64, None, data, len(data), self._secret)
        return {**note, "signature": signature.hex()}

    def gossip(self, *notes):
        """Sends these, and returns the engine's first page of changes, or None if it gave none."""
        page = {"from": 0, "upto": 1, "notes": notes}
        return self.ask("sync", after=0, page=page)["reply"].get("page")


BUS = """<busconfig><type>system</type><listen>unix:path=/run/dbus/system_bus_socket</listen>
<policy context="default"><allow user="*"/><allow own="*"/><allow send_destination="*"/>
<allow receive_sender="*"/></policy></busconfig>"""
AVAHI = "[server]\nuse-ipv6=no\nallow-interfaces=lan0\n[wide-area]\nenable-wide-area=no\n"


@contextlib.contextmanager
def avahi(host, folder):
    """Runs D-Bus and Avahi on a host from hosts.py, under a /run that nothing else can see."""
    folder.mkdir(parents=True)
    files = {
        "bus.conf": BUS,
        "avahi.conf": AVAHI,
        # Avahi insists on its own user, and a user namespace has only one.
        "passwd": "root:x:0:0::/:/bin/sh\navahi:x:0:0::/:/bin/false\n",
        "group": "root:x:0:\navahi:x:0:\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    log = folder / "log"
    script = (
        "mount -t tmpfs run /run && mkdir /run/dbus && mount --bind $0/passwd /etc/passwd"
        " && mount --bind $0/group /etc/group && mount -t tmpfs none /etc/avahi"
        ' && exec "$@"'
    )
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(log.open("w"))

        def start(ready, *words):
            command = host.command("setpriv", "--pdeathsig=KILL", *words)
            process = subprocess.Popen(command, env=TOOLS, stdout=output, stderr=output)
            stack.callback(process.wait)
            stack.callback(process.kill)
            wait_until(lambda: ready in log.read_text() or process.poll() is not None, words[0])
            assert process.poll() is None, log.read_text()

        bus = ["dbus-daemon", f"--config-file={folder}/bus.conf", "--nofork", "--print-address"]
        start("system_bus_socket,", "sh", "-c", script, folder, *bus)
        flags = ["--no-drop-root", "--no-chroot", "--no-rlimits"]
        start("Network interface enumeration", "avahi-daemon", "-f", folder / "avahi.conf", *flags)
        yield
