"""A model without native tools is given a schema instead, and its results come back as text."""

import json
import re

RESULT = re.compile(r"\s*^Result of [^\s:]+:\s?", re.MULTILINE)


def schema_tools(node):
    """Every value that a schema allows for a member called "name"."""
    if isinstance(node, list):
        return list(dict.fromkeys(name for item in node for name in schema_tools(item)))
    if not isinstance(node, dict):
        return []
    name = node.get("properties", {}).get("name", {})
    if "const" in name or "enum" in name:
        return name.get("enum") or [name["const"]]
    return schema_tools(list(node.values()))


def schema_text(reply):
    """What a model that obeys the schema writes."""
    wanted = [{"name": name, "arguments": arguments} for name, arguments in reply.calls]
    if not wanted:
        return json.dumps({"answer": reply.text})
    return json.dumps(wanted[0] if len(wanted) == 1 else {"tool_calls": wanted})


def schema_results(text):
    return RESULT.split(text)[1:]
