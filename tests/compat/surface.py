"""The names that users build on, as a running engine and its command give them."""

import re

FLAG = r"--[a-z][a-z-]*"


def operations(engine):
    paths = engine.get("/v1/openapi.json")["paths"]
    return {
        f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}": operation
        for path, methods in paths.items()
        for method, operation in methods.items()
    }


def inputs(operation):
    """Whether each query parameter and each field of the body is required."""
    content = operation.get("requestBody", {}).get("content", {})
    body = content.get("application/json", {}).get("schema", {})
    query = (one for one in operation.get("parameters", ()) if one.get("in") == "query")
    return {
        **{f"?{one['name']}": one.get("required", False) for one in query},
        **{name: name in body.get("required", ()) for name in body.get("properties", ())},
    }


def commands(engine):
    """The flags of each."""
    names = re.findall(r"^  ([a-z]+) ", engine.cli("--help").stdout, re.M)
    helps = {name: engine.cli(name, "--help").stdout for name in names}
    return {name: re.findall(rf"^  ({FLAG})", text, re.M) for name, text in helps.items()}


def settings(engine):
    return re.findall(r"^# ([A-Z][A-Z0-9_]*)=", engine.cli("settings").stdout, re.M)


def tools(engine):
    return [tool["name"] for tool in engine.get("/v1/tools")]


def pages(engine):
    """The addresses of the manual's pages."""
    if "GET /v1/docs/knowledge" not in operations(engine):
        return []
    return [page["_links"]["self"]["href"] for page in engine.get("/v1/docs/knowledge")]


def read(engine):
    return {
        "routes": {name: inputs(one) for name, one in operations(engine).items()},
        "commands": commands(engine),
        "settings": settings(engine),
        "tools": tools(engine),
    }


def breaks(released, today):
    """A sentence for each thing that worked in the release and would not today."""
    for kind, names in released.items():
        for name in names:
            if name not in today[kind]:
                yield f"{name} is gone from the {kind}"
            elif isinstance(names, dict):
                lost = (part for part in names[name] if part not in today[kind][name])
                yield from (f"{name} no longer takes {part}" for part in lost)
    for route, before in released["routes"].items():
        for name, required in today["routes"].get(route, {}).items():
            if required and not before.get(name):
                yield f"{route} now requires {name}"
