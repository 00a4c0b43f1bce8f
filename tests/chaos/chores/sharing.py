"""What comes in from elsewhere: other nodes, templates, tokens' holders and uploads."""

import random
import shutil

from tests.harness import Engine, mesh, templates
from tests.harness.engine import ENDED
from tests.harness.people import holding

from ..chore import Chore
from ..errand import query
from ..user import insist, one, patient, remove, until


class Mesh(Chore):
    """With a second engine, which has no faults: a task and a note each way, each taken once."""

    def set_up(self):
        super().set_up()
        office = self.office
        far = office.enter_context(Engine(office.folder / "far", programs=office.programs))
        self.staff(far.start().connect(office.provider))
        self.far = patient(far)
        office.enter_context(self.far.http)
        mesh.switch_on(self.user, "near", sync_secs=2)
        mesh.switch_on(self.far, "far", sync_secs=2)
        mesh.pair(self.far, self.user, mesh.ALL, far.url, cluster_id=self.cluster)

    def give_task(self, name, sender, receiver):
        node = f"{mesh.NODES}/{receiver.node_id}"
        task = {"agent_id": self.agent, "message": name}

        def answer(method, path, **options):
            reply = sender.http.request(method, node + path, **options)
            if reply.is_server_error and reply.json()["error_code"].startswith("NODE-"):
                return self.note("requests to a node that was away")
            assert reply.is_success, reply.text
            return reply.json()

        def ended():
            mission = answer("GET", f"/missions/{sent['mission_id']}")
            return mission and mission["status"] in ENDED and mission

        key = {"Idempotency-Key": name}
        sent = until(lambda: answer("POST", "/tasks", json=task, headers=key), "the node")
        assert until(ended, "the remote mission")["result"] == f"Done {name}."
        assert receiver.get("/v1/missions", agent_id=self.agent, q=name)["total"] == 1

    def share_note(self, text, sender, receiver):
        notes = f"/v1/clusters/{self.cluster}/memories"
        note = insist(
            lambda: sender.post(notes, {"text": text}),
            lambda: one(sender.get(notes)["entries"], text=text),
        )
        sender.put(f"{mesh.KNOWLEDGE}/{note['id']}", None)
        assert until(lambda: mesh.shared_texts(receiver).count(text), "the note to spread") == 1
        remove(sender, f"{notes}/{note['id']}")
        until(lambda: text not in mesh.shared_texts(receiver), "its deletion to spread")

    def do(self, name):
        for way, ends in {"Out": (self.user, self.far), "In": (self.far, self.user)}.items():
            self.give_task(name, *ends)
            self.share_note(f"{way} {name[-6:]}", *ends)


class Template(Chore):
    """An install from git, held for approval, is whole and happens once. So is its uninstall."""

    def parts(self, name):
        return {
            "agents": query(self.user, "SELECT count(*) FROM agents WHERE instr(id, ?)", name)[0][
                0
            ],
            "cluster": self.user.http.get(f"/v1/clusters/{name}").is_success,
            "workflows": len(list(self.user.data.glob(f"workflows/*{name}*"))),
            "samples": len(list(self.user.data.glob(f"workspaces/{name}*/books/*"))),
        }

    def do(self, name):
        user, installed = self.user, f"{templates.TEMPLATES}/installed/{name}"
        files = {f"workflows/{name}.md": "1. Count\n2. Bank\n", "samples/books/a.csv": "a,b\n1,2\n"}
        team = [templates.agent(name, skills=["execute_shell"]), templates.agent(f"{name}-aide")]
        folder = self.office.folder / "templates" / name
        source = templates.commit(templates.write(folder, templates.team(*team, files=files)))

        def install():
            reply = templates.ask(user, "install", source, cluster_id=name)
            assert reply.status_code == 202, reply.text

        def was_asked():
            user.get("/v1/engine/storage")
            sql = "SELECT 1 FROM approvals WHERE run IS NULL AND instr(arguments, ?)"
            return query(user, sql, name)

        insist(install, was_asked)
        until(lambda: user.http.get(installed).is_success, "the install")
        whole = {"agents": 2, "cluster": True, "workflows": 1, "samples": 1}
        until(lambda: self.parts(name) == whole, "all of the template")
        remove(user, installed)
        until(lambda: not any(self.parts(name).values()), "all of it to go")
        shutil.rmtree(folder)


class Token(Chore):
    """A token keeps to its role and its cluster, and stops working when it is revoked."""

    def revoke_unseen(self, name):
        """Its secret was in the reply that never came, so it is of no use."""
        if unseen := one(self.user.get("/v1/tokens"), name=name):
            remove(self.user, f"/v1/tokens/{unseen['id']}")

    def do(self, name):
        wanted = {"name": name, "role": "viewer", "clusters": [self.cluster]}
        token = insist(
            lambda: self.user.post("/v1/tokens", wanted), lambda: self.revoke_unseen(name)
        )
        holder = holding(self.office.engine, token["token"])
        with holder.http, patient(holder).http as http:
            assert [row["id"] for row in http.get("/v1/clusters").json()["data"]] == [self.cluster]
            assert http.delete(f"/v1/clusters/{self.cluster}").status_code == 403
            remove(self.user, f"/v1/tokens/{token['id']}")
            assert http.get("/v1/clusters").status_code == 401


class Upload(Chore):
    """Files large enough for nginx to spool come back whole, as does the version overwritten."""

    SIZE = 100_000

    def do(self, name):
        http, cluster = self.user.http, f"/v1/clusters/{self.cluster}"
        old, new = (random.Random(name + age).randbytes(self.SIZE) for age in ("old", "new"))
        for content in (old, new):
            http.put(f"{cluster}/files/{name}", content=content).raise_for_status()
            assert http.get(f"{cluster}/files/{name}").content == content
        versions = self.user.get(f"{cluster}/versions?path={name}")["data"]
        assert {http.get(f"{cluster}/versions/{v['id']}").content for v in versions} == {old}
        remove(self.user, f"{cluster}/files/{name}")
