"""A believable engine: an invented company, Larkspur Instruments, after a morning's work."""

from dataclasses import dataclass

from tests.harness import (
    ROOT,
    Engine,
    Provider,
    call,
    calls,
    http_error,
    say,
    steps,
    team,
    wait_until,
)

READING = ["read_file", "list_files", "grep_search"]
WRITING = [*READING, "write_file", "share_finding"]

# After the default roster: 1 Agent of Nine, 2 Tadpole, 3 Elon and 99 QA-99.
AGENTS = [
    ("research", "Research Bot", "Research Lead", "Product", "2", WRITING, "Studies markets."),
    (
        "writer",
        "Docs Bot",
        "Technical Writer",
        "Product",
        "research",
        WRITING,
        "Keeps the manuals.",
    ),
    (
        "release",
        "Release Bot",
        "Release Engineer",
        "Engineering",
        "3",
        WRITING,
        "Ships the releases.",
    ),
    ("ledger", "Ledger Bot", "Finance Analyst", "Finance", "1", READING, "Checks the figures."),
    (
        "archive",
        "Archive Bot",
        "Archivist",
        "Operations",
        "2",
        ["delete_file"],
        "Tidies old files.",
    ),
]

PRICING = """# Pricing

| Plan | A month | Seats |
|-|-|-|
| Starter | $19 | 3 |
| Team | $79 | 10 |
| Company | $249 | 50 |

Prices exclude tax. Support is by email.
"""
NEW_PRICING = PRICING.replace("$79 | 10", "$89 | 12").replace("by email", "by email and chat")
FILES = {
    "notes/pricing.md": PRICING,
    "exports/leads-2019.csv": "company,seats\nFernhollow Ltd,12\nTansy & Rook,40\n",
    "config/release.json": '{\n  "version": "4.2.0",\n  "channel": "stable"\n}\n',
}

GOAL = "Compare Brindlewick, Quillfern and Marrowgate, and recommend one for a team of ten."
REPORTS = {
    "research": "Brindlewick organises agents by role, and is the quickest to learn.",
    "researcher": "Quillfern has agents converse. It is flexible, but hard to budget for.",
    "3": "Marrowgate is a state graph: the most code, and the most control.",
}
BRIEF = """# Competitive brief

| Product | Architecture | Developer experience |
|-|-|-|
| Brindlewick | Roles | Quick to learn |
| Quillfern | Conversations | Flexible, hard to budget |
| Marrowgate | State graph | Most control, most code |

## Recommendation

Choose **Brindlewick**. A two-agent team takes three lines:

```python
team = Team(roles=["researcher", "writer"])
team.assign("Summarise the quarter")
print(team.run())
```
"""
RESULT = """## The brief is ready

We recommend **Brindlewick** for a team of ten.

- **Brindlewick** is the quickest to learn.
- **Quillfern** is flexible, but its costs are hard to predict.
- **Marrowgate** gives the most control, for the most code.

The comparison is in `competitive_brief.md`."""


def showcase(specialists=None, answer=None):
    """The script for GOAL, sent to agent 1 of a filled engine (elsewhere "research" is ephemeral).

    The Gate `specialists` holds all three inside their first model calls. The Gate `answer` holds
    the last reply open after its text has been streamed.
    """

    def specialist(agent_id, product):
        read = call("read_file", filename=f"samples/{product}.md")
        return steps(read.after(specialists), say(REPORTS[agent_id]).but(output_tokens=640))

    return team(
        {
            "1": steps(
                call("issue_alpha_directive", directive=f"{GOAL} Save competitive_brief.md."),
                say(RESULT).but(pause=answer),
            ),
            "2": steps(
                calls(
                    call("spawn_subagent", agent_id="research", message="Study Brindlewick."),
                    call("spawn_subagent", agent_id="researcher", message="Study Quillfern."),
                    call("recruit_specialist", agent_id="3", task_description="Study Marrowgate."),
                ),
                call("write_file", filename="competitive_brief.md", content=BRIEF),
                say("Saved competitive_brief.md. It recommends Brindlewick."),
            ),
            "research": specialist("research", "brindlewick"),
            "researcher": specialist("researcher", "quillfern"),
            "3": specialist("3", "marrowgate"),
        }
    )


@dataclass
class Sample:
    """The ids of what fill() made. All files are in cl-command."""

    engine: Engine
    provider: Provider
    showcase: str  # missions
    failed: str
    over_budget: str
    approved: dict  # approvals, as the API gave them while pending; each has its mission_id
    rejected: dict
    pending_write: (
        dict  # by writer, of NEW_PRICING over notes/pricing.md, which has an older version
    )
    pending_delete: dict  # by archive, of exports/leads-2019.csv


def upload(engine, path, text, cluster_id="cl-command"):
    engine.request("PUT", f"/v1/clusters/{cluster_id}/files/{path}", content=text)


def ask(engine, agent_id, message, tool_call, **fields):
    """Starts a mission whose one call needs a person, and returns the pending approval."""
    engine.provider.script = steps(tool_call, say("Done."))
    mission_id = engine.send(agent_id, message, cluster_id="cl-command", **fields)

    def asked():
        pending = engine.get_all("/v1/oversight/pending")
        return next((one for one in pending if one["mission_id"] == mission_id), None)

    return wait_until(asked, f"{agent_id} to ask")


def decide(engine, approval, decision, reason=None):
    engine.post(f"/v1/oversight/{approval['id']}/decide", {"decision": decision, "reason": reason})
    engine.wait(approval["mission_id"])
    return approval


def add_people(engine):
    for agent_id, name, role, department, superior, skills, description in AGENTS:
        about = {"name": name, "role": role, "department": department, "description": description}
        engine.create_agent(agent_id, **about, reports_to=superior, skills=skills, budget_usd=2)
    engine.put("/v1/agents/writer", {"requires_oversight": True})
    engine.put("/v1/clusters/cl-chain-b", {"members": ["release"], "budget_usd": 10})
    engine.put("/v1/clusters/cl-chain-c", {"members": ["research", "writer"]})


def add_files(engine):
    for path in sorted((ROOT / "defaults/demo/samples").iterdir()):
        upload(engine, f"samples/{path.name}", path.read_text())
    upload(engine, "notes/pricing.md", PRICING.replace("$19", "$15"))
    for path, text in FILES.items():
        upload(engine, path, text)


def fill(engine):
    """For an engine that is connected to a scripted provider."""
    provider = engine.provider
    add_people(engine)
    add_files(engine)

    provider.script = http_error(400, "The prompt is longer than this model's context window.")
    failed = engine.finish("release", "Draft the release notes for 4.2.", name="Release notes")
    provider.script = say("Too late.")
    over = engine.finish(
        "ledger", "Reconcile March's invoices.", name="Invoices", budget_usd=0.0001
    )

    note = call("write_file", filename="notes/welcome.md", content="# Welcome\n\nStart here.\n")
    approved = decide(engine, ask(engine, "writer", "Write a welcome note.", note), "approved")
    purge = call("delete_file", filename="config/release.json")
    asked = ask(engine, "archive", "Remove unused settings.", purge)
    rejected = decide(engine, asked, "rejected", "The release still needs it.")

    provider.script = showcase()
    brief = engine.complete("1", GOAL, name="Competitive brief", budget_usd=2, department="Product")

    rewrite = call("write_file", filename="notes/pricing.md", content=NEW_PRICING)
    write = ask(engine, "writer", "Update the Team plan's price.", rewrite, name="New prices")
    tidy = call("delete_file", filename="exports/leads-2019.csv")
    delete = ask(engine, "archive", "Clear out exports older than five years.", tidy)

    provider.check()
    provider.reset()
    missions = (brief["id"], failed["id"], over["id"])
    return Sample(engine, provider, *missions, approved, rejected, write, delete)
