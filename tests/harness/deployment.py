"""Engines whose services run on their own, and certificates for them."""

import contextlib
import datetime
import ipaddress
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import httpx

from . import streams
from .engine import BIN, ROOT, reserve_port
from .script import Gate
from .showcase import GOAL, REPORTS, showcase
from .waiting import PATIENCE, wait_until

OTHER_NGINX = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    gzip on;
    types {{ text/html html; }}
    client_body_temp_path body; fastcgi_temp_path fastcgi; proxy_temp_path proxy;
    scgi_temp_path scgi; uwsgi_temp_path uwsgi;
    {site}
}}
"""


class Tls:
    """A self-signed certificate for 127.0.0.1, and a port for it."""

    def __init__(self, folder, days=90):
        from cryptography import x509
        from cryptography.hazmat.primitives import hashes, serialization
        from cryptography.hazmat.primitives.asymmetric import ec

        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name.from_rfc4514_string("CN=Tadpole test")
        end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days=days)
        host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        certificate = (
            x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
            .not_valid_before(end - datetime.timedelta(days=365))
            .not_valid_after(end)
            .add_extension(host, critical=False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        folder.mkdir(parents=True, exist_ok=True)
        self.certificate, self.key = folder / "fullchain.pem", folder / "privkey.pem"
        self.certificate.write_bytes(certificate.public_bytes(pem))
        self.key.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        self._holder = reserve_port()
        port = self._holder.getsockname()[1]
        self.url = f"https://127.0.0.1:{port}"
        self.context = ssl.create_default_context(cafile=self.certificate)
        self.settings = {
            "TLS_CERT": str(self.certificate),
            "TLS_KEY": str(self.key),
            "TLS_PORT": str(port),
        }

    def __del__(self):
        self._holder.close()


@contextlib.contextmanager
def short_folder():
    """For sockets, whose paths may not be as long as a test's folder's."""
    with tempfile.TemporaryDirectory(prefix="tp") as folder:
        yield Path(folder)


class Services(contextlib.AbstractContextManager):
    """Stands in for systemd or Docker. They log to the engine's log, and stop last first."""

    def __init__(self, engine):
        self.engine = engine
        self.running = {}

    def start(self, name, command, env=None, **options):
        with (self.engine.folder / "engine.log").open("a") as log:
            self.running[name] = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.engine.folder,
                env=env or self.engine.env,
                **options,
            )

    def start_nginx(self, folder, site):
        """One that is not the engine's, with `site` in its http block."""
        (folder / "nginx.conf").write_text(OTHER_NGINX.format(site=site))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        self.start("nginx", [program, "-p", folder, "-c", "nginx.conf"])

    def serve(self, *names):
        for name in names:
            self.start(name, [self.engine.programs / "tadpole", "serve", name])

    def stop(self, name):
        process = self.running.pop(name)
        process.terminate()
        try:
            assert process.wait(PATIENCE) == 0, f"{name} ended badly:\n{self.engine.log}"
        finally:
            process.kill()

    def wait_until_ready(self, workers=1):
        def is_ready():
            ended = [name for name, process in self.running.items() if process.poll() is not None]
            assert not ended, f"{ended} ended:\n{self.engine.log}"
            with contextlib.suppress(httpx.TransportError):
                health = self.engine.http.get("/v1/engine/health").json()
                return health.get("ready") and health["workers"] == workers

        wait_until(is_ready, "the services")
        self.engine.token = (self.engine.data / "token").read_text().strip()
        self.engine.http.headers["Authorization"] = f"Bearer {self.engine.token}"

    def __exit__(self, *exception):
        with contextlib.ExitStack() as stack:
            for name in list(self.running):
                stack.callback(self.stop, name)


def run_showcase(engine, tls):
    """As a browser would: only over HTTPS and WSS, and checking the certificate."""
    engine.provider.script = showcase(Gate(3))
    secure = httpx.Client(
        base_url=tls.url, headers=engine.http.headers, verify=tls.context, trust_env=False
    )
    options = {"ssl": tls.context, "origin": tls.url}

    with secure, streams.watch(tls.url, engine.token, True, **options) as watcher:
        assert "Tadpole" in secure.get("/").text
        mission = secure.post("/v1/agents/1/tasks", json={"message": GOAL}).json()["mission_id"]
        said = watcher.wait_for("agent:message", agent_id="1", mission_id=mission)
        assert said["text"] == "The brief is ready."
        assert "completed" in secure.get(f"/v1/missions/{mission}/events").text
        brief = secure.get("/v1/clusters/cl-command/files/competitive_brief.md").text
    assert all(report in brief for report in REPORTS.values())


def copy_built_checkout(checkout, programs=BIN):
    """Copies in the order of building, so that make finds nothing out of date."""
    left_out = shutil.ignore_patterns(".*", "build", "data", "tests", "node_modules", "dist")
    shutil.copytree(ROOT, checkout, ignore=left_out)
    shutil.copytree(ROOT / "web/dist", checkout / "web/dist", copy_function=shutil.copy)
    for pattern in ("obj/**/*.o", "*.a", "bin/*"):
        for built in programs.parent.glob(pattern):
            copy = checkout / "build" / built.relative_to(programs.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(built, copy)


def unit_values(text, key):
    return [line.partition("=")[2] for line in text.splitlines() if line.startswith(f"{key}=")]
