"""What an overwrite or a delete displaces is kept."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import call, say, steps

KEPT = 20


class Files:
    """A new cluster's."""

    def __init__(self, engine):
        self.engine, self.http, self.id = engine, engine.http, f"c{uuid.uuid4().hex}"
        self.url = f"/v1/clusters/{self.id}"
        self.folder = engine.workspace(self.id)
        self.store = engine.data / "versions" / self.id
        engine.post("/v1/clusters", {"id": self.id})

    def put(self, path, *contents):
        for content in contents:
            self.engine.request("PUT", f"{self.url}/files/{path}", content=content)

    def versions(self, **query):
        return self.engine.request("GET", f"{self.url}/versions", params=query)["data"]

    def history(self, path):
        links = (version["_links"]["self"]["href"] for version in self.versions(path=path))
        return [self.http.get(link).content for link in links]


@pytest.fixture
def files(shared):
    made = Files(shared)
    yield made
    shared.http.delete(made.url)


def test_a_deleted_file_is_listed_and_restored(files):
    files.put("a/née.bin", b"\x00one", b"two")
    files.put("other", b"x", b"y")
    files.engine.request("DELETE", f"{files.url}/files/a/née.bin")
    (files.folder / "a").rmdir()

    listed = {(row["path"], row["size"], row["deleted"]) for row in files.versions()}
    assert listed == {("a/née.bin", 3, True), ("a/née.bin", 4, True), ("other", 1, False)}
    assert files.versions(per_page=2, page=2) == files.versions()[2:]
    assert files.history("./a//née.bin") == [b"two", b"\x00one"]

    files.engine.post(files.versions(path="a/née.bin")[1]["_links"]["restore"]["href"])

    assert (files.folder / "a/née.bin").read_bytes() == b"\x00one"
    assert [row["path"] for row in files.engine.get_all(f"{files.url}/files")] == [
        "a/née.bin",
        "other",
    ]


def test_a_restore_keeps_what_it_displaces(files):
    files.put("plan", b"one", b"two")

    files.engine.post(files.versions()[0]["_links"]["restore"]["href"])
    (files.folder / "plan").write_bytes(b"edited in place")

    assert files.history("plan") == [b"two", b"one"]


def test_an_agents_write_keeps_a_version(files):
    files.put("plan.md", b"Mine.")
    files.engine.provider.script = steps(
        call("write_file", filename="plan.md", content="Theirs."), say("Saved.")
    )

    files.engine.complete("2", cluster_id=files.id)

    assert files.history("plan.md") == [b"Mine."]


def test_the_same_bytes_make_no_version_and_the_oldest_go(files):
    files.put("plan", b"0", b"0")
    assert not files.versions()

    files.put("plan", *(b"%d" % n for n in range(1, KEPT + 4)))

    assert files.history("plan") == [b"%d" % n for n in range(KEPT + 2, 2, -1)]


def test_writers_at_once_lose_nothing(files):
    contents = [b"%d" % n for n in range(KEPT)]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: files.put("plan", content), contents))

    last = (files.folder / "plan").read_bytes()
    assert sorted([last, *files.history("plan")]) == sorted(contents)


def test_a_write_repeated_after_a_crash_makes_one_version(files):
    files.put("plan", b"one", b"two")
    # As if the writer had died after keeping the version and before replacing the file.
    (files.folder / "plan").unlink()
    os.link(next(files.store.glob("*/0*")), files.folder / "plan")

    files.put("plan", b"two")

    assert files.history("plan") == [b"one"]


def test_a_file_with_another_name_is_copied(files):
    content = os.urandom(100_000)
    files.put("plan", content)
    os.link(files.folder / "plan", files.folder / "twin")

    files.put("plan", b"new")
    (files.folder / "twin").write_bytes(b"edited in place")

    assert files.history("plan") == [content]


def test_nothing_changes_if_the_version_cannot_be_kept(files):
    files.put("plan", b"one")
    files.store.parent.mkdir(exist_ok=True)
    files.store.write_text("in the way")

    for method in ("PUT", "DELETE"):
        reply = files.http.request(method, f"{files.url}/files/plan", content=b"two")
        assert reply.status_code == 500
        assert "previous version cannot be kept" in reply.json()["detail"]

    assert [(file.name, file.read_text()) for file in files.folder.iterdir()] == [("plan", "one")]


def test_a_version_is_found_only_by_its_id_in_its_cluster(files):
    files.put("plan", b"one", b"two")
    real = files.versions()[0]["id"]

    for wrong in ("0", real[:14], "9" + real[1:], real + "0", "..%2F..%2F..%2Ftoken"):
        assert files.http.get(f"{files.url}/versions/{wrong}").status_code == 404
        assert files.http.post(f"{files.url}/versions/{wrong}/restore").status_code == 404
    assert files.http.get(f"/v1/clusters/cl-command/versions/{real}").status_code == 404
    assert files.http.get(f"{files.url}/versions?path=../plan").status_code == 403
