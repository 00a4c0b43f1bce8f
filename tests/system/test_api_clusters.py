"""Clusters, and the files in their workspaces."""

import os
import socket

import pytest

from tests.harness import PATIENCE

FILES = "/v1/clusters/cl-command/files"


def test_the_life_of_a_cluster(shared):
    created = shared.http.post("/v1/clusters", json={"id": "audit", "members": ["99", "3"]})
    path = created.headers["location"]
    assert created.status_code == 201
    assert (created.json()["name"], created.json()["lead"]) == ("audit", "99")
    assert shared.get("/v1/agents/99")["cluster_id"] == "audit"

    changed = shared.put(path, {"name": "Audit", "budgetUsd": 4, "reset_period": "monthly"})
    assert changed == shared.get(path) == shared.get_all("/v1/clusters")[-1]
    assert (changed["name"], changed["budget_usd"], changed["members"]) == ("Audit", 4, ["99", "3"])
    assert shared.put(path, changed) == changed

    shared.request("PUT", f"{path}/files/kept.txt", content=b"kept")
    shared.request("DELETE", path)
    assert shared.http.get(path).status_code == 404
    assert (shared.workspace("audit") / "kept.txt").read_text() == "kept"


@pytest.mark.parametrize("size", [0, 5, 5_000_000])
def test_a_file_comes_back_as_it_went(shared, size):
    content, path = os.urandom(size), f"{FILES}/a/b/data.bin"

    assert shared.request("PUT", path, content=content)["size"] == size
    assert shared.http.get(path).content == content
    assert shared.http.head(path).headers["content-length"] == str(size)
    shared.request("DELETE", path)
    assert shared.http.get(path).status_code == 404


def test_a_download_is_never_rendered(shared):
    saved = shared.request("PUT", f"{FILES}/caf%C3%A9%20%22x%22%3F.html", content=b"<p>")
    headers = shared.http.get(saved["_links"]["self"]["href"]).headers

    assert saved["path"] == 'café "x"?.html'
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == (
        "attachment; filename=\"caf__ _x__.html\"; filename*=UTF-8''caf%C3%A9%20%22x%22%3F.html"
    )


def test_listing_a_folder_by_pages(shared):
    for name in ("notes/c", "notes/a", "notes/deep/b", "outside"):
        shared.request("PUT", f"{FILES}/{name}", content=b"12")

    first = shared.get(FILES, dir="notes", per_page=2)
    files = first["data"] + shared.get(first["_links"]["next"]["href"])["data"]

    assert [file["path"] for file in files] == ["notes/a", "notes/c", "notes/deep/b"]
    assert {file["size"] for file in files} == {2}


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_no_path_leads_out_of_the_workspace(shared, method):
    other = shared.workspace("cl-chain-a") / "theirs.txt"
    other.write_text("theirs")
    link = shared.workspace() / f"link-{method}"
    link.symlink_to(other.parent)

    for path in ("..%2Fcl-chain-a/theirs.txt", f"{link.name}/theirs.txt", str(other)):
        assert shared.http.request(method, f"{FILES}/{path}", content=b"x").status_code == 403
    assert other.read_text() == "theirs"


def test_a_folder_is_not_a_file(shared):
    shared.request("PUT", f"{FILES}/folder/inside", content=b"x")

    for method in ("GET", "PUT", "DELETE"):
        assert shared.http.request(method, f"{FILES}/folder", content=b"x").status_code == 409
    assert shared.http.put(f"{FILES}/another/", content=b"x").status_code == 400
    assert not list(shared.workspace().glob(".tadpole-draft-*"))


def test_an_upload_that_is_cut_short_stores_nothing(shared):
    shared.request("PUT", f"{FILES}/whole.txt", content=b"whole")
    head = f"Host: x\r\nAuthorization: Bearer {shared.token}\r\nContent-Length: 100"

    with socket.create_connection(("127.0.0.1", shared.port), PATIENCE) as client:
        client.sendall(f"PUT {FILES}/whole.txt HTTP/1.1\r\n{head}\r\n\r\npart".encode())
        client.shutdown(socket.SHUT_WR)
        assert b" 200 " not in client.makefile("rb").read()

    assert shared.http.get(f"{FILES}/whole.txt").content == b"whole"


def test_a_large_upload_that_is_refused_unread_is_told_why(shared):
    content, wrong = bytes(20_000_000), {"Authorization": "Bearer wrong"}

    assert shared.http.put(f"{FILES}/large", content=content, headers=wrong).status_code == 401
    assert shared.http.put("/v1/clusters/nobody/files/large", content=content).status_code == 404
