"""What adds to an engine as it runs: pulled models, and a worker that joins."""

from collections import deque

from tests.harness import call, steps
from tests.harness.guests import SHARED, Guest, furnish
from tests.harness.library import Library

from ..chore import Chore
from ..errand import query
from ..user import insist, one, until

STORE = "/v1/infra/model-store"


class Pull(Chore):
    """A pull is listed once, and completes only when its server has the model."""

    def set_up(self):
        self.library = self.office.enter_context(Library())
        self.library.pulls = self.library.visits = deque(maxlen=0)
        provider = {"name": "Library", "protocol": "ollama"}
        address = self.library.address("ollama")
        self.user.put("/v1/infra/providers/library", provider | {"base_url": address})

    def do(self, name):
        tag = f"{name}:1b"

        def listed():
            return one(self.user.get(f"{STORE}/pulls"), tag=tag)

        def ended():
            return not query(
                self.user, "SELECT 1 FROM errands WHERE id = ? AND ended_at IS NULL", id_
            )

        wanted = {"tag": tag, "provider_id": "library"}
        id_ = insist(lambda: self.user.post(f"{STORE}/pull", wanted), listed)["id"]
        until(ended, "the pull to end")
        assert (pull := listed())["status"] == "completed", pull
        assert self.library.models.pop(tag, None), f"{tag} never arrived"


class Joiner(Chore):
    """A worker that joined takes its share of every chore, and rejoins after each outage."""

    skills = ("write_file",)

    def set_up(self):
        super().set_up()
        office, engine = self.office, self.office.engine
        folder = furnish(office.folder / "guest", engine)
        for name in (*SHARED, "hooks"):
            (engine.data / name).mkdir(exist_ok=True)
        (folder / "hooks").symlink_to(engine.data / "hooks")
        url = f"unix://{engine.data}/run/redis.sock"
        self.guest = office.enter_context(Guest(engine, folder, url)).joined()
        office.guests["guest"] = self.guest.process.pid
        self.carried = set()
        office.keep(self._look_at_the_guest, 0.5)

    def _look_at_the_guest(self):
        self.carried.update(
            query(self.user, "SELECT run FROM live WHERE worker = ?", self.guest.id)
        )

    def reply(self, request, name):
        return steps(call("write_file", filename=name, content=name))(request)

    def do(self, name):
        def is_listed():
            assert self.guest.process.poll() is None, self.guest.log[-1000:]
            return one(self.user.get("/v1/engine/workers")["workers"], guest=True)

        until(is_listed, "the guest to be among the workers")
        self.complete(name, replies=2)
        assert (self.folder / name).read_text() == name
        (self.folder / name).unlink()

    def review(self):
        return {"guests that carried no run": [] if self.carried else [self.guest.id]}
