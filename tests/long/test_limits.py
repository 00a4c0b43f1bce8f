"""Up to and past the limits on requests, on what an engine keeps, and on documents."""

import io
import re
import subprocess
import zipfile

import pytest

from tests.harness import Provider, limits
from tests.harness.documents import docx, paragraph, pdf
from tests.harness.engine import RELEASE_BIN
from tests.harness.workbooks import workbook

from .capping import KIB, MIB, accepted, capped_engine, most, quickly, refused, send, x

MOST_READER_CPU_SECS = 20


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Provider() as provider, capped_engine(tmp_path_factory.mktemp("e"), provider) as engine:
        yield engine


AGENT = "PUT /agents/3"
HOOK = {"hook_type": "pre_tool", "content": "#!/bin/sh\n", "active": False}
JOB = {"agent_id": "3", "name": "Job", "prompt": "Go.", "cron_expr": "0 0 1 1 *"}
ROLE = {"id": "role", "name": "Role", "department": "Tests", "description": "A role."}
SCRIPT = {"name": "script", "description": "A script.", "code": "print(1)"}
PROVIDER = {"name": "Mine", "protocol": "openai"}  # never called


def steps(count):
    return [{"id": f"s{n}", "task": "Go.", "depends_on": ["s0"][:n]} for n in range(count)]


def flow(count):
    step = {"agent_id": "3", "prompt_template": "Go."}
    return [step | {"name": f"s{n}", "step_order": n} for n in range(count)]


def padded(size):
    return '{"unknown": "' + x(size - 15) + '"}'


# The constant, the status past it, the request, and its body at a given size.
EXACT = [
    ("lib/json_bounds.h MOST_JSON_VALUES", 413, AGENT, lambda n: {"unknown": [0] * n}),
    ("fcgi/input.c MOST_JSON_BYTES", 413, AGENT, padded),
    (
        "lib/json_bounds.h MOST_JSON_CONTAINERS",
        413,
        AGENT,
        lambda n: {"unknown": [{}] * (n - 2), "voice_id": '"[{\\'},
    ),
    (
        "lib/json.c MOST_JSON_DEPTH",
        400,
        AGENT,
        lambda n: '{"unknown": ' + "[" * (n - 1) + "]" * (n - 1) + "}",
    ),
    ("lib/fields.c MOST_ID_BYTES", 422, "POST /clusters", lambda n: {"id": x(n)}),
    ("lib/fields.c MOST_LINE_BYTES", 422, AGENT, lambda n: {"role": x(n)}),
    ("lib/fields.c MOST_LINE_BYTES", 422, AGENT, lambda n: {"skills": [x(n)]}),
    ("lib/fields.c MOST_ITEMS", 422, AGENT, lambda n: {"skills": ["read_file"] * n}),
    (
        "lib/fields.c MOST_KEY_BYTES",
        422,
        "PUT /infra/providers/mine",
        lambda n: PROVIDER | {"api_key": x(n)},
    ),
    (
        "lib/fields.c MOST_KEY_BYTES",
        422,
        "PUT /infra/providers/mine",
        lambda n: PROVIDER | {"custom_headers": {"X-Token": x(n)}},
    ),
    (
        "handlers/providers.c MOST_HEADERS",
        422,
        "PUT /infra/providers/mine",
        lambda n: PROVIDER | {"custom_headers": {f"X-{at}": "1" for at in range(n)}},
    ),
    (
        "sql/store/slots.h MOST_FALLBACKS",
        422,
        "PUT /infra/fallbacks",
        lambda n: {
            "fallbacks": [{"provider": "scripted", "model_id": x(at + 1)} for at in range(n)]
        },
    ),
    ("lib/plan.h MOST_PLAN_STEPS", 422, "POST /plans/check", lambda n: {"steps": steps(n)}),
    (
        "lib/procedure.h MOST_PROCEDURE_STEPS",
        422,
        "POST /plans/parse",
        lambda n: {"content": "## Step\nGo.\n" * n},
    ),
    (
        "lib/procedure.c MOST_LINES",
        413,
        "POST /plans/parse",
        lambda n: {"content": "## Step" + "\nGo." * (n - 1)},
    ),
    (
        "handlers/flows.c MOST_FLOW_STEPS",
        422,
        "POST /continuity/workflows",
        lambda n: {"name": f"flow-{n}", "steps": flow(n)},
    ),
    ("handlers/secrets.c MOST_VALUE_BYTES", 422, "PUT /vault/secrets/S", lambda n: {"value": x(n)}),
    (
        "sql/store/hooks.c MOST_CONTENT_BYTES",
        422,
        "PUT /skills/hooks/h0",
        lambda n: HOOK | {"name": "h0", "content": "#!/bin/sh\n#" + x(n - 12) + "\n"},
    ),
    (
        "sql/store/workflows.h MOST_WORKFLOW_BYTES",
        413,
        "PUT /skills/workflows/w0",
        lambda n: {"name": "w0", "content": x(n - 1) + "\n"},
    ),
    (
        "sql/store/skill_forms.c MOST_DESCRIPTION_BYTES",
        422,
        "PUT /skills/scripts/s0",
        lambda n: SCRIPT | {"name": "s0", "description": x(n)},
    ),
    (
        "sql/store/skill_forms.h MOST_SKILL_FILES",
        422,
        "PUT /skills/scripts/s0",
        lambda n: (
            {"name": "s0", "description": "Files.", "execution_command": "true"}
            | {"files": {f"f{at}": "1" for at in range(n)}}
        ),
    ),
    (
        "handlers/people.c MOST_NAME_BYTES",
        422,
        "POST /people",
        lambda n: {"name": x(n), "role": "viewer"},
    ),
]

# These bound a whole record, of which the text is nearly all.
NEARLY = [
    (
        "handlers/agent_edit.c MOST_CONFIG_BYTES",
        413,
        "PUT /agents/2",
        lambda n: {"description": x(n)},
    ),
    (
        "handlers/blueprints.c MOST_BYTES",
        413,
        "POST /governance/blueprints",
        lambda n: ROLE | {"description": x(n)},
    ),
    (
        "sql/store/skill_forms.h MOST_SKILL_BYTES",
        413,
        "PUT /skills/scripts/s0",
        lambda n: SCRIPT | {"name": "s0", "code": x(n)},
    ),
    (
        "handlers/jobs.c MOST_METADATA_BYTES",
        422,
        "POST /continuity/jobs",
        lambda n: JOB | {"metadata": {"a": x(n)}},
    ),
    (
        "handlers/expectations.c MOST_EXPECT_BYTES",
        422,
        "POST /expectations/check",
        lambda n: {"expect": {"schema": {"description": x(n)}}},
    ),
]


@pytest.mark.parametrize(
    ("slack", "constant", "status", "request_line", "body"),
    [pytest.param(0, *row, id=row[0]) for row in EXACT]
    + [pytest.param(2 * KIB, *row, id=row[0]) for row in NEARLY],
)
def test_a_size(capped, slack, constant, status, request_line, body):
    limit = most(constant)

    accepted(capped, request_line, body(limit - slack))
    refused(capped, status, limit, request_line, body(limit + 1))


COUNTS = {
    "handlers/blueprints.c MOST_BLUEPRINTS": lambda n: (
        "POST /governance/blueprints",
        ROLE | {"id": f"role-{n}"},
    ),
    "sql/store/skills.c MOST_OF_A_KIND": lambda n: (
        f"PUT /skills/scripts/s{n}",
        SCRIPT | {"name": f"s{n}"},
    ),
    "sql/store/workflows.h MOST_WORKFLOWS": lambda n: (
        f"PUT /skills/workflows/w{n}",
        {"name": f"w{n}", "content": "Go."},
    ),
    "sql/store/hooks.c MOST_SAVED": lambda n: (f"PUT /skills/hooks/h{n}", HOOK | {"name": f"h{n}"}),
    "handlers/jobs.c MOST_JOBS": lambda n: ("POST /continuity/jobs", JOB | {"name": f"Job {n}"}),
    "handlers/people.c MOST_PEOPLE": lambda n: (
        "POST /people",
        {"name": f"p{n}", "role": "viewer"},
    ),
    "handlers/tokens.c MOST_OF_AN_OWNER": lambda n: ("POST /tokens", {"name": f"t{n}"}),
    "handlers/suites.c MOST_CASES": lambda n: (
        "POST /suites/suite/cases",
        {"agent_id": "3", "message": f"Case {n}.", "expect": {"contains": ["Done"]}},
    ),
}


@pytest.mark.parametrize("constant", COUNTS)
def test_a_count(new_engine, provider, constant):
    engine = new_engine(programs=RELEASE_BIN).start().connect(provider)
    limit, numbered = most(constant), COUNTS[constant]

    for number in range(limit):
        accepted(engine, *numbered(number))
    refused(engine, 409, limit, *numbered(limit))


@pytest.mark.parametrize("request_line", ["POST /auth/login", "POST /mcp-servers", "POST /mcp"])
@pytest.mark.parametrize("item", ["{},", "[],", "[", "0,", "0.1,", '"",'])
def test_a_full_body_of_the_smallest_values_that_is_then_broken(capped, request_line, item):
    with quickly(capped):
        reply = send(capped, request_line, "[" + item * ((2 * MIB - 1) // len(item)))

    assert reply.status_code in (400, 413) and "JSON" in reply.text


def test_the_costliest_body_that_is_parsed(capped):
    objects = most("lib/json_bounds.h MOST_JSON_CONTAINERS") - 1
    strings = most("lib/json_bounds.h MOST_JSON_VALUES") - objects - 1

    with quickly(capped):
        reply = send(capped, "POST /auth/login", "[" + "{}," * objects + '"",' * strings)

    assert reply.status_code == 400 and "broken" in reply.text


def test_a_key_as_long_as_a_signed_token_reaches_its_provider(capped):
    provider, key = capped.provider, x(most("lib/fields.c MOST_KEY_BYTES"))
    provider.key = key
    entry = {"base_url": provider.address(), "api_key": key, "custom_headers": {"X-Token": key}}
    capped.put("/v1/infra/providers/scripted", PROVIDER | entry)

    capped.complete("99", provider="scripted", model_id="scripted")

    assert provider.requests[-1].headers["x-token"] == key


def test_an_imported_file_may_have_all_of_its_size(capped):
    limit = most("sql/store/workflows.h MOST_WORKFLOW_BYTES")

    accepted(capped, "POST /skills/import", files={"file": ("a.md", x(limit - 1) + "\n")})
    for size in (limit + 1, 2 * limit - KIB):
        refused(capped, 413, limit, "POST /skills/import", files={"file": ("a.md", x(size))})


def test_front_matter_that_is_deep(capped):
    skill = "---\nname: s\ndescription: d\na: " + "[" * 900_000 + "\n---\nBody"
    limit = most("handlers/front_matter.c MOST_DEPTH")

    refused(capped, 400, limit, "POST /skills/import", files={"file": ("SKILL.md", skill)})


def test_front_matter_of_the_smallest_values(capped):
    skill = "---\nname: s\ndescription: d\na: [" + "{}," * 340_000 + "]\n---\nBody"
    limit = most("handlers/front_matter.c MOST_VALUES")

    refused(capped, 400, limit, "POST /skills/import", files={"file": ("SKILL.md", skill)})


def test_a_recording(capped):
    limit = most("lib/speech.h MOST_RECORDING_BYTES")

    for size in (limit + 1, limit + MIB):
        files = {"file": ("a.wav", bytes(size))}
        refused(capped, 413, limit, "POST /engine/transcribe", files=files)


def test_an_upload_is_never_held_in_memory(capped):
    request, mebibyte = "PUT /clusters/cl-command/files/large", bytes(MIB)

    accepted(capped, request, content=(mebibyte for _ in range(256)))
    refused(capped, 413, 256 * MIB, request, content=(mebibyte for _ in range(257)))

    assert (capped.workspace() / "large").stat().st_size == 256 * MIB
    (capped.workspace() / "large").unlink()


def test_a_path(capped):
    files, depth = "PUT /clusters/cl-command/files/", most("lib/workspace.c MOST_DEPTH")
    length = most("lib/fields.c MOST_LINE_BYTES")

    accepted(capped, files + "d/" * (depth - 1) + "file", content=b"1")
    refused(capped, 400, depth, files + "d/" * (depth + 1) + "file", content=b"1")
    accepted(capped, files + (x(199) + "/") * 5 + x(length - 1000), content=b"1")
    refused(capped, 400, length, files + (x(199) + "/") * 5 + x(length - 999), content=b"1")


def test_an_address_and_headers(capped):
    accepted(capped, f"GET /agents?unknown={x(8000)}", headers={"X-A": x(8000)})
    refused(capped, 414, 8 * KIB, f"GET /agents?unknown={x(8 * KIB)}")
    refused(capped, 431, 8 * KIB, "GET /agents", headers={"X-A": x(8 * KIB)})
    refused(capped, 431, 32 * KIB, "GET /agents", headers={f"X-{n}": x(7000) for n in range(5)})


def unpacking_to(size):
    file = io.BytesIO(docx(""))
    with zipfile.ZipFile(file) as source:
        others = {name: source.read(name) for name in source.namelist()}
    head, tail = others.pop("word/document.xml").split(b"</w:body>")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in others.items():
            archive.writestr(name, content)
        with archive.open("word/document.xml", "w") as part:
            part.write(head)
            for _ in range(size // MIB):
                part.write(b"<w:p/>".ljust(KIB) * KIB)
            part.write(b"</w:body>" + tail)
    return file.getvalue()


def nested_tables(count):
    return docx("<w:tbl><w:tr><w:tc>" * count + paragraph("In") + "</w:tc></w:tr></w:tbl>" * count)


# The constant, the format, and a document that is just past a limit.
DOCUMENTS = [
    ("engine-worker/ingest/document.h MOST_DOCUMENT_MIB", "text", lambda n: b"x" * (n + 1)),
    ("reader/archive.h MOST_UNPACKED_MIB", "docx", unpacking_to),
    (
        "reader/contents.h MOST_CONTENTS_MIB",
        "docx",
        lambda n: docx(paragraph(x(KIB)) * (n // KIB + 1)),
    ),
    ("reader/docx_story.c MOST_FRAMES", "docx", lambda n: nested_tables(n + 1)),
    ("reader/pdf.c MOST_PAGES", "pdf", lambda n: pdf(*[b""] * (n + 1))),
    ("reader/sheet.h MOST_SHEET_COLUMNS", "csv", lambda n: (b"1," * n + b"1\n") * 3),
    ("reader/sheet.h MOST_FILE_CELLS", "csv", lambda n: (b"1," * 99 + b"1\n") * (n // 100 + 1)),
    (
        "reader/sheet_xlsx.c MOST_SHEETS",
        "xlsx",
        lambda n: workbook({f"S{at}": [[1]] for at in range(n + 1)}),
    ),
    ("reader/sheet_xlsx.c MOST_CELL_BYTES", "xlsx", lambda n: workbook({"S": [[x(n + 1)]]})),
]


@pytest.mark.parametrize(("constant", "kind", "make"), DOCUMENTS, ids=[row[0] for row in DOCUMENTS])
def test_a_document(constant, kind, make):
    limit = most(constant)
    memory = int(
        re.search(r"`SANDBOX_MEMORY_MB` \| ([\d,]+)", limits.PAGE.read_text())[1].replace(",", "")
    )
    caps = ["prlimit", f"--data={memory * MIB}", f"--cpu={MOST_READER_CPU_SECS}"]

    done = subprocess.run(
        [*caps, RELEASE_BIN / "tadpole-reader", kind], input=make(limit), capture_output=True
    )

    assert done.returncode == 1
    assert re.search(rf"\b({limit}|{limit // MIB} MiB)\b", done.stderr.decode()), done.stderr
