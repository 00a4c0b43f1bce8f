"""archive_to_vault, notify_discord, send_email, and the channels that notify people."""

import base64
import hashlib
import hmac
import json
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.harness import Engine, Provider, call, calls, http_error, steps, wait_until
from tests.harness.inboxes import NOT_LOCAL, Hooks, MailServer

CHANNELS = "/v1/notifications/channels"
TOOLS = ["archive_to_vault", "notify_discord", "send_email"]
TOKEN = "token-of-the-webhook"
LINK = "https://tadpole.test/#"


def equip(engine):
    for name in TOOLS:
        engine.put("/v1/oversight/security/policies", {"tool_name": name, "mode": "allow"})
    engine.create_agent("herald", skills=[*TOOLS, "write_file", "delete_file", "ask_operator"])
    return engine


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messages")
    with Hooks() as hooks, MailServer(folder) as server, Provider() as provider:
        settings = {
            **server.settings(),
            "DISCORD_WEBHOOK": hooks.url(f"/api/webhooks/1/{TOKEN}"),
            "PUBLIC_URL": "https://tadpole.test/",
            "TADPOLE_LEASE_SECS": 3,
        }
        with Engine(folder, settings) as engine:
            engine.hooks, engine.server = hooks, server
            yield equip(engine.start().connect(provider))


@pytest.fixture
def town(world):
    yield world
    for channel in world.get(CHANNELS):
        world.request("DELETE", f"{CHANNELS}/{channel['id']}")
    for leftovers in (world.hooks.posts, world.hooks.replies, world.server.mails):
        leftovers.clear()


def use(engine, *made, **fields):
    """The results of one turn's calls."""
    engine.provider.script = steps(calls(*made))
    engine.complete("herald", **fields)
    return engine.provider.requests[-1].results


def fail(engine, count=1, **fields):
    engine.provider.script = http_error(400, "The model's own words")
    missions = [engine.send("herald", **fields) for _ in range(count)]
    for mission in missions:
        engine.wait(mission, ["failed"])
    return missions


def add(engine, kind, target, **fields):
    channel = engine.post(CHANNELS, {"kind": kind, "target": target, "quiet_secs": 0, **fields})
    return f"{CHANNELS}/{channel['id']}", channel


def mail(to="ada@example.test", **more):
    return call("send_email", **{"to": to, "subject": "Hello", "body": "Text", **more})


def audited(engine, kind):
    entries = engine.get_all("/v1/oversight/security/egress")
    return [entry["subject"] for entry in entries if entry["kind"] == kind]


def test_notes_are_made_and_added_to_but_never_replaced(town):
    vault = town.data / "vault"

    def note(name, content="More.", **more):
        return call("archive_to_vault", filename=name, content=content, **more)

    assert use(town, note("ponds/Été 1.5", "# Frogs", tags=["#life", 'a: "b"'])) == [
        "Made the note ponds/Été 1.5.md in the vault."
    ]
    first = (vault / "ponds/Été 1.5.md").read_text()
    _, front, body = first.split("---\n")
    matter = dict(line.split(": ", 1) for line in front.splitlines())
    assert (matter["agent"], matter["tags"], body) == (
        '"herald"',
        '["life","a---b-"]',
        "\n# Frogs\n",
    )
    assert town.mission(json.loads(matter["mission"]))["created_at"] <= matter["date"]

    saved = {"windows.md": b"\xef\xbb\xbfMine\r\nNo end", "wide.md": "Mine".encode("utf-16")}
    for name, content in saved.items():
        (vault / name).write_bytes(content)
    elsewhere = town.folder / "elsewhere"
    elsewhere.mkdir()
    (vault / "link").symlink_to(elsewhere)
    (vault / "link.md").symlink_to(elsewhere / "note.md")
    wrong = ["../out", f"{elsewhere}/out", ".obsidian/x", "ponds/", "link/out", "link", "wide"]
    results = use(
        town,
        *map(note, [*wrong, "windows"]),
        *(note("ponds/Été 1.5.md", f"Part {n}") for n in range(4)),
    )
    assert all("is not a note in the vault" in text for text in results[:4]), results
    assert all("is a link" in text for text in results[4:6]) and "not UTF-8" in results[6]
    assert not [*elsewhere.iterdir(), *town.data.glob("out*")]
    assert (vault / "wide.md").read_bytes() == saved["wide.md"]
    windows = (vault / "windows.md").read_bytes()
    assert windows.startswith(saved["windows.md"] + b"\r\n\r\n") and windows.endswith(
        b"\nMore.\r\n"
    )
    grown = (vault / "ponds/Été 1.5.md").read_text()
    assert grown.startswith(first) and all(f"\n\nPart {n}\n" in grown for n in range(4))


def test_discord_gets_long_text_in_parts_without_pings_and_its_refusals_are_named(town):
    hooks = town.hooks
    text = "@everyone " + "🐸" * 1500 + "\n" + "word " * 500
    hooks.replies += [(204, {}, None), (429, {}, {"retry_after": 0.01})]
    assert use(town, call("notify_discord", message=text)) == ["Posted to Discord in 4 parts."]
    del hooks.posts[1]
    assert "".join(post.body["content"] for post in hooks.posts) == text
    for post in hooks.posts:
        assert len(post.body["content"].encode("utf-16-le")) <= 4000
        assert post.body["allowed_mentions"] == {"parse": []}
        assert post.path == f"/api/webhooks/1/{TOKEN}?wait=true"

    assert "was cut" in use(town, call("notify_discord", message="x" * 10001))[0]
    assert len(hooks.posts) == 9 and len(hooks.posts[-1].body["content"]) == 2000
    hooks.replies += [(429, {"Retry-After": "90"}, None), (404, {}, {"message": TOKEN})]
    results = "".join(use(town, *[call("notify_discord", message="Hello")] * 2))
    assert "HTTP 429: too many messages. Try again in 90 seconds" in results
    assert "HTTP 404" in results and TOKEN not in results
    assert "127.0.0.1" in audited(town, "egress")


def test_mail_keeps_its_text_and_files_and_refusals_are_named(town):
    subject, body = "Grüße 🐸 " * 12 + "=?x?=", "Ünï\n.\nBcc: no@example.test\n" + "long" * 999
    picture = bytes(range(256)) * 40
    (town.workspace() / "Bild ü.png").write_bytes(picture)
    results = use(
        town,
        call("write_file", filename="out/report.md", content="# Résumé\n"),
        mail(
            '"Lovelace, Ada" <ada@example.test>; bo@example.test',
            subject=subject,
            body=body,
            attachments=["out/report.md", "Bild ü.png"],
        ),
    )
    assert results[1] == "The mail server took the mail for ada@example.test, bo@example.test."
    (got,) = town.server.mails
    assert got.recipients == ["ada@example.test", "bo@example.test"] and got["Subject"] == subject
    assert got.get_body().get_content() == body.replace("\n", "\r\n")
    files = {part.get_filename(): part.get_content() for part in got.iter_attachments()}
    assert files == {"report.md": "# Résumé\n", "Bild ü.png": picture}
    assert got.raw.isascii() and max(map(len, got.raw.splitlines())) <= 78
    assert town.server.logins[-1] == "encrypted"

    receipt = town.get(f"/v1/missions/{town.get('/v1/missions')['data'][0]['id']}/receipt")
    sent = {"out/report.md": "# Résumé\n".encode(), "Bild ü.png": picture}
    assert [
        (one["path"], one["action"], one["sha256"], one["bytes"])
        for one in receipt["files"]
        if one["tool"] == "send_email"
    ] == [
        (path, "read", hashlib.sha256(data).hexdigest(), len(data)) for path, data in sent.items()
    ]

    (town.workspace() / "huge").write_bytes(bytes(10 * 2**20 + 1))
    town.server.refusals.append(f"554 5.7.1 Spam from {MailServer.PASSWORD}".encode())
    refused = {
        "554 5.7.1 Spam from ***": mail(),
        "550 5.1.1 No such mailbox": mail("ada@example.test, nobody@example.test"),
        "subject": mail(subject="Hi\r\nBcc: eve@example.test"),
        '"to"': mail("ada@example.test\r\nBcc: eve@example.test"),
        "is not an email address": mail("ada@example.test <eve@example.test>"),
        "outside the workspace": mail(attachments=["../../engine.key"]),
        "over 10 MiB": mail(attachments=["huge"]),
    }
    for cause, result in zip(refused, use(town, *refused.values()), strict=True):
        assert cause in result
    assert len(town.server.mails) == 1


def test_what_is_unset_private_or_unencrypted_is_refused(start_engine, town):
    engine = equip(start_engine())
    both = (call("notify_discord", message="Hello"), mail())
    discord, email = use(engine, *both)
    assert "set DISCORD_WEBHOOK" in discord and "set SMTP_URL" in email
    path, channel = add(engine, "email", "ada@example.test")
    assert "SMTP_URL" in channel["warnings"][0]
    assert engine.http.post(f"{path}/test").status_code == 409

    with MailServer() as plain:
        engine.restart(DISCORD_WEBHOOK=town.hooks.url(host=NOT_LOCAL), **plain.settings(NOT_LOCAL))
        assert "does not offer STARTTLS" in use(engine, mail())[0]
        engine.put("/v1/oversight/settings", {"privacy_mode": True})
        assert all("Privacy mode blocked" in result for result in use(engine, *both))
        assert engine.http.post(f"{path}/test").json()["error_code"] == "PRIVACY-BLOCKED"
        assert audited(engine, "egress_blocked") == [NOT_LOCAL] * 3
        assert not plain.logins and not plain.mails and not town.hooks.posts

        engine.restart(**plain.settings() | {"SMTP_PASSWORD": "a wrong one"})
        assert "refused the login (535" in use(engine, mail())[0]

    logins = len(town.server.logins)
    engine.put("/v1/oversight/settings", {"privacy_mode": False})
    engine.restart(**town.server.settings(NOT_LOCAL))
    assert "certificate is not trusted" in use(engine, mail())[0]
    assert len(town.server.logins) == logins


def test_each_event_is_signed_and_tells_no_arguments(town):
    path, channel = add(town, "webhook", town.hooks.url(f"/{TOKEN}"))
    add(town, "email", "ada@example.test", events=["budget_spent"])
    missions = []
    for asking in (call("delete_file", filename="hush"), call("ask_operator", question="hush")):
        town.provider.script = steps(asking)
        missions.append(town.send("herald", "hush"))
        town.hooks.wait_for(len(missions))
        town.post(f"/v1/missions/{missions[-1]}/cancel")
    missions += fail(town)
    town.hooks.wait_for(3)
    missions.append(town.finish("herald", budget_usd=0.000001)["id"])

    key = base64.b64decode(channel["secret"].removeprefix("whsec_"))
    events = ["approval_waiting", "question_waiting", "mission_failed", "budget_spent"]
    for post, event, mission in zip(town.hooks.wait_for(4), events, missions, strict=True):
        signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.{post.text}"
        signature = base64.b64encode(hmac.digest(key, signed.encode(), "sha256")).decode()
        assert post.headers["webhook-signature"] == f"v1,{signature}"
        (notice,) = post.body["data"]["notices"]
        assert (post.body["type"], notice["mission_id"]) == (event, mission)
        assert notice["link"] in (f"{LINK}/oversight", f"{LINK}/missions/{mission}")
        assert "hush" not in post.text and "own words" not in post.text
    (got,) = town.server.wait_for(1)
    assert got["Subject"] == "Tadpole OS: 1 mission ran out of budget"
    assert f"{LINK}/missions/{missions[-1]}" in got.get_content()

    # Sending back what was read keeps the sealed address.
    town.put(path, town.get(path))
    assert town.post(f"{path}/test")["status"] == "ok" and town.hooks.posts[-1].path == f"/{TOKEN}"
    with closing(sqlite3.connect(town.data / "tadpole.db")) as db:
        stored = "".join(db.iterdump()) + town.log + json.dumps(town.get(CHANNELS))
    assert not any(secret in stored for secret in (TOKEN, channel["secret"], MailServer.PASSWORD))


def test_a_flood_is_gathered_and_privacy_is_kept(town):
    town.post("/v1/clusters", {"id": "inner", "name": "Inner", "private": True})
    path, _ = add(town, "email", "ada@example.test", quiet_secs=3600)
    outer, _ = add(town, "discord", town.hooks.url(host=NOT_LOCAL), quiet_secs=3600)
    fail(town)
    town.server.wait_for(1)
    town.hooks.wait_for(1)
    (hidden,) = fail(town, cluster_id="inner")
    fail(town, 19)
    assert town.get(path)["waiting"] == 20 and len(town.server.mails) == 1

    for channel in (path, outer):
        town.put(channel, {"quiet_secs": 0})
    digest, told = town.server.wait_for(2)[1], town.hooks.wait_for(2)[1].body["content"]
    assert digest["Subject"] == "Tadpole OS: 20 missions failed"
    assert hidden in digest.get_content() and "And 12 more." in digest.get_content()
    assert "19 missions failed" in told and hidden not in told
    assert "private cluster" in town.get(outer)["last_error"]
    assert audited(town, "egress_blocked") == [NOT_LOCAL]


def test_a_delivery_outlives_a_crash_and_its_tries_are_bounded(town):
    hooks, held = town.hooks, threading.Event()
    path, _ = add(town, "webhook", hooks.url())
    busy = (503, {"Retry-After": "0"}, None)
    hooks.replies += [held, busy]
    fail(town)
    hooks.wait_for(1)
    town.kill_all()
    held.set()
    town.start()
    wait_until(lambda: town.get(path)["last_delivery_at"], "the delivery")
    assert len(hooks.posts) == 3 and len({post.headers["webhook-id"] for post in hooks.posts}) == 1

    hooks.replies += [busy] * 10
    fail(town)
    hooks.wait_for(13)
    hooks.replies.append((410, {}, None))
    assert "HTTP 410" in town.http.post(f"{path}/test").json()["detail"]
    assert "HTTP 410" in town.get(path)["last_error"]
    assert [post.body["type"] for post in hooks.posts[12:]] == ["mission_failed", "test"]


def test_bad_channels_are_refused_by_field(town):
    url = town.hooks.url()
    for field, body in [
        ("kind", {"kind": "pigeon"}),
        ("target", {"kind": "webhook"}),
        ("target", {"kind": "discord", "target": "ftp://x"}),
        ("target", {"kind": "email", "target": "ada"}),
        ("events", {"kind": "webhook", "target": url, "events": ["rain"]}),
        ("secret", {"kind": "webhook", "target": url, "secret": "short"}),
    ]:
        reply = town.http.post(CHANNELS, json=body)
        assert reply.status_code == 422 and f"/{field}" in reply.text, reply.text
    assert town.get(CHANNELS) == []
