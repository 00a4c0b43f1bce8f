"""Templates for tests, in the registry's format and the older starter kits'. All are made up."""

import json
import subprocess
from pathlib import Path

TEMPLATES = "/v1/engine/templates"

# A sample that was cut off leaves its fence open, above real steps.
CUT_SHORT = """# Intake
## Overview
### Step 1: Gather
Collect the papers.
```json
{"papers": [
### Step 2: Sort
Sort them by date.
### Step 3: Report
Say what is missing.
"""
MIXED_LEVELS = """# Review
## Preparing
### Read the file
Read all of it.
## Checking
### Compare the totals
Compare them.
## Sign off
Write one line.
"""


def agent(agent_id, prompt="Do careful work.", model="gemini-pro-latest", **more):
    return {
        "id": agent_id,
        "name": f"{agent_id.title()} Agent",
        "role": agent_id.title(),
        "department": "Office",
        "description": "Made up for a test.",
        "status": "idle",
        "model_config": {"provider": "google", "model_id": model, "system_prompt": prompt},
        "skills": ["read_file"],
        "workflows": [],
        "mcp_tools": [],
        "requires_oversight": False,
        **more,
    }


def team(*agents, files=None, **swarm):
    """The files of a template in the registry's format."""
    agents = agents or [agent("clerk")]
    roster = [
        {
            "id": one["id"],
            "path": f"agents/{one['id']}.json",
            "supervisor": None,
            "priority": "normal",
        }
        for one in agents
    ]
    about = {"name": "Front office", "version": "1.0.0", "description": "Tidies the post."}
    return {
        "swarm.json": {**about, "required_mcps": "mcps.json", "roster": roster, **swarm},
        "mcps.json": {"mcpServers": {}},
        **{f"agents/{one['id']}.json": one for one in agents},
        **(files or {}),
    }


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def git(folder, *words, stdin=None):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *who, *words], cwd=folder, env=env, input=stdin, capture_output=True, check=True
    ).stdout


def commit(folder):
    """Makes the folder a repository if need be, commits all of it, and returns its address."""
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Templates")
    return Path(folder).as_uri()


def ask(engine, action, source, path="", **more):
    body = {"repository_url": str(source), "path": path, **more}
    return engine.http.post(f"{TEMPLATES}/{action}", json=body)


def install(engine, source, path="", **more):
    reply = ask(engine, "install", source, path, **more)
    assert reply.status_code == 200, reply.text
    return reply.json()["template"]


def uninstall(engine, cluster):
    return engine.request("DELETE", f"{TEMPLATES}/installed/{cluster}")


def belongings(engine):
    """All that an install could add to, for comparing."""
    files = [
        path
        for top in ("workflows", "workspaces", "versions", "installing")
        for path in (engine.data / top).glob("**/*")
    ]
    return {
        "agents": engine.get_all("/v1/agents"),
        "clusters": engine.get_all("/v1/clusters"),
        "jobs": engine.get("/v1/continuity/jobs"),
        "skills": engine.get("/v1/skills"),
        "servers": engine.get("/v1/mcp-servers"),
        "installed": engine.get(f"{TEMPLATES}/installed"),
        "files": {path: path.is_file() and path.read_bytes() for path in files},
    }
