"""Importing files as skills, workflows and hooks, and the library that they go into."""

import pytest

SETTINGS = {"TADPOLE_WORKERS": 0}

GUIDE = """---
name: pdf-forms
description: >
  Fill in forms:
  café menus too.
allowed-tools: Read, Bash(git add:*)
---
# Forms

Read it first.
"""
SCRIPT = """---
title: "Word count: v2"
description: 'It''s quick'
command: wc -w notes.md
oversight: no
tags: [text, 2024]
schema:
  type: object
  properties:
    top: {type: integer, minimum: 1}
---
"""


def upload(engine, name, content):
    return engine.http.post("/v1/skills/import", data={"a": "b"}, files={"file": (name, content)})


def register(engine, found, **more):
    body = {"type": found["type"], "data": found["data"], "category": "user", **more}
    return engine.http.post("/v1/skills/register", json=body)


def listed(engine):
    return {(one["type"], one["name"]): one for one in engine.get("/v1/skills")["capabilities"]}


def test_a_preview_saves_nothing_and_warns_of_what_it_would_replace(shared):
    found = upload(shared, "SKILL.md", GUIDE).json()
    assert (found["type"], found["preview"], found["replaces"]) == ("skill", GUIDE, False)
    assert found["data"]["description"] == "Fill in forms: café menus too."
    assert found["data"]["allowed_tools"] == ["Read", "Bash(git add:*)"]
    assert found["data"]["full_instructions"] == "# Forms\n\nRead it first."
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        saved = GUIDE.replace("\n", "\r\n").encode(encoding)
        assert upload(shared, "C:\\me\\Skill.MD", saved).json() == found
    assert ("script", "pdf-forms") not in listed(shared)

    assert register(shared, found).json()["name"] == "pdf-forms"
    assert listed(shared)["script", "pdf-forms"]["tool"]["runs"] is False
    assert "would replace" in upload(shared, "SKILL.md", GUIDE).json()["warnings"][-1]
    assert register(shared, found, replace=False).status_code == 409

    assert shared.request("DELETE", "/v1/skills/scripts/pdf-forms")["status"] == "deleted"
    assert shared.put("/v1/agents/3", {"skills": ["pdf-forms"]})["warnings"]


def test_front_matter_of_1x(shared):
    assert upload(shared, "count.md", SCRIPT).json()["data"] == {
        "name": "Word_count_v2",
        "description": "It's quick",
        "execution_command": "wc -w notes.md",
        "oversight_required": False,
        "tags": ["text", "2024"],
        "schema": {"type": "object", "properties": {"top": {"type": "integer", "minimum": 1}}},
        "category": "user",
    }


def test_front_matter_copied_from_a_web_page(shared):
    skill = "---\nname: a\ndescription: A guide.\nschema:\n  type: object\n---\nText"
    clean, copied = (upload(shared, "a.md", skill.replace(" ", space)) for space in " \xa0")

    assert clean.json()["data"]["schema"]["type"] == "object"
    assert copied.json()["data"] == clean.json()["data"]


def test_a_preview_tells_of_all_that_would_be_lost(shared):
    def read(keys, body="Text"):
        return upload(
            shared, "SKILL.md", f"---\nname: a\ndescription: A.\n{keys}\n---\n{body}"
        ).json()

    guide = read("language: en\nmodel: large\nlicense: MIT", "Run scripts/fill.py." + "x" * 5000)
    unread, beside = guide["warnings"]
    assert "model, license" in unread and "scripts/" in beside

    keys = (
        "code: ls\nlanguage: Bash\npermissions: ''\nfiles: {a.txt: hi}\nnegative_constraints: [No]"
    )
    script = read(keys)
    kept = [script["data"][key] for key in ("language", "permissions", "files")]
    assert kept == ["shell", [], {"a.txt": "hi"}] and script["warnings"] == []
    assert script["data"]["negative_constraints"] == ["No"]
    assert "first 4 KiB" in read(keys, "x" * 5000)["warnings"][0]


def test_workflows_are_files_and_scripts_become_hooks(shared):
    text = "---\nA rule above, and below.\n\n---\n## Step 1\n"
    register(shared, upload(shared, "Month end; é.md", text).json())
    assert (shared.data / "workflows/Month end; é.md").read_text() == text
    (shared.data / "workflows/by hand.md").write_text("# Mine\r\n", encoding="utf-16")
    (shared.data / "workflows/photo.md").write_bytes(b"\x89PNG\0\0\0\r")
    hook = upload(shared, "log.py", "print(1)\n").json()
    register(shared, {**hook, "data": {**hook["data"], "active": True}})

    found = listed(shared)
    assert found["workflow", "by hand"]["metadata"]["content"] == "# Mine\n"
    assert found["hook", "log"]["metadata"]["active"] is False
    assert shared.get("/v1/skills")["warnings"] == ["workflows/photo.md is not a text file."]
    shared.request("DELETE", "/v1/skills/workflows/by hand")
    assert shared.http.get("/v1/skills/workflows/by hand").status_code == 404


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "", "empty"),
        ("a.md", b"PK\3\4\0\0\0\0\1", "not text"),
        ("a.exe", b"MZ", "Windows"),
        ("a.md", "---\nname: a\n", "never ends"),
        ("a.md", "---\nname: a\ndescription: Use: often\n---\nText", "line 3"),
        ("a.md", "---\nname: a\ntags: \x1b[32m\n---\nText", "line 3: it holds a control"),
        ("a.md", "---\nname: a\nname: b\n---\nText", "twice"),
        ("a.md", "---\nname: &a a\ntags: *a\n---\nText", "aliases"),
        ("a.md", "---\nname: a\ntags: " + "[" * 9000 + "\n---\nText", "deeply"),
        ("a.md", "---\nname: a\noversight: maybe\n---\nText", "true or false"),
        ("a.md", "---\nname: a\n---\n", "does nothing"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_names_the_cause(shared, name, content, cause):
    reply = upload(shared, name, content)

    assert reply.status_code == 400
    assert name in reply.json()["detail"] and cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("kind", "fields", "status", "field"),
    [
        ("scripts", {"name": "read_file"}, 409, "/name"),
        ("scripts", {"name": "two words"}, 422, "/name"),
        ("scripts", {"files": {"../up": ""}}, 422, "/files"),
        ("scripts", {"schema": {"type": "string"}}, 422, "/schema"),
        ("workflows", {"name": "../up"}, 422, "/name"),
    ],
)
def test_a_bad_definition(shared, kind, fields, status, field):
    body = {"name": "a", "description": "A.", "code": "print(1)", "content": "A.", **fields}
    reply = shared.http.put(f"/v1/skills/{kind}/a", json=body)

    assert (reply.status_code, reply.json()["field"]) == (status, field)
