"""Downloads evidence packs, and has both verifiers check them."""

import functools
import io
import json
import runpy
import tarfile
import uuid

from .engine import ROOT

SCRIPT = ROOT / "scripts/verify-evidence.py"


@functools.cache
def independent():
    """The functions of the verifier that shares no code with the engine."""
    return runpy.run_path(str(SCRIPT))


class Pack:
    """`files` holds its members' bytes by name, and `path` is where the archive is saved."""

    def __init__(self, engine, data):
        self.engine = engine
        self.data = data
        self.path = engine.folder / f"{uuid.uuid4().hex}.tar"
        self.path.write_bytes(data)
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            self.files = {one.name.partition("/")[2]: tar.extractfile(one).read() for one in tar}
        self.manifest = json.loads(self.files["manifest.json"])
        self.report = self.files["report.html"].decode()

    @classmethod
    def of(cls, engine, mission_id, **query):
        reply = engine.http.get(f"/v1/missions/{mission_id}/evidence", params=query)
        assert reply.status_code == 200, reply.text
        return cls(engine, reply.content)

    def lines(self, name="journal.jsonl"):
        return [json.loads(line) for line in self.files[name].split(b"\n")[:-1]]

    def deliverables(self):
        """By path: the bytes enclosed, or why there are none."""
        listed = self.manifest["deliverables"]
        return {one["path"]: one["missing"] or self.files[one["member"]] for one in listed}

    def unpack(self):
        folder = self.path.with_suffix("")
        folder.mkdir()
        assert self.engine.run("tar", "-xf", self.path, "-C", folder).stderr == ""
        return folder / f"evidence-{self.manifest['mission']['id']}"

    def key(self):
        return self.engine.get("/v1/oversight/security/public-key")["public_key"]

    def verify(self, path=None):
        """The command's report. It gets the public key, and no data folder or engine.

        The independent verifier must agree with it.
        """
        key = self.key()
        words = ["verify", path or self.path, "--public-key", key, "--json"]
        done = self.engine.cli(*words, env={"TADPOLE_DATA": "/nowhere", "PORT": "none"})
        report = json.loads(done.stdout)
        assert done.returncode == (report["status"] != "VERIFIED")
        problem = independent()["problem"](independent()["read"](path or self.path), key)
        assert (problem is None) == (report["status"] == "VERIFIED"), (problem, report)
        return report
