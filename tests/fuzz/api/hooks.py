"""Loaded by Schemathesis, in its own environment."""

import json
import os
import re
import zlib

import schemathesis

IDS = json.loads(os.environ["SAMPLE_IDS"])
# By the field that takes one, or by a provider's protocol.
ADDRESSES = json.loads(os.environ["SAMPLE_ADDRESSES"])


def redirect(value):
    """Whatever the engine would call is a scripted server, since a dead one rightly gives 500."""
    for item in value if isinstance(value, list) else ():
        redirect(item)
    if not isinstance(value, dict):
        return
    for name, member in value.items():
        redirect(member)
        if name in ADDRESSES["fields"] and isinstance(member, str):
            value[name] = ADDRESSES["fields"][name]
    if isinstance(value.get("protocol"), str) and isinstance(value.get("base_url") or "", str):
        value["base_url"] = ADDRESSES["protocols"].get(
            value["protocol"], ADDRESSES["fields"]["base_url"]
        )


def name_samples(case):
    for kind, name in re.findall(r"([\w-]+)/{(\w+)}", case.path):
        case.path_parameters[name] = "sample" if name == "name" else IDS.get(kind, "sample")
    if not isinstance(case.body, dict):
        return
    for name, kind in {"agent_id": "agents", "cluster_id": "clusters"}.items():
        if isinstance(case.body.get(name), str):
            case.body[name] = IDS[kind]
    if case.path.endswith("/chat/completions") and isinstance(case.body.get("model"), str):
        case.body["model"] = IDS["answerer"]


@schemathesis.hook
def before_call(context, case, kwargs):
    """Three requests in four are about a sample."""
    if zlib.crc32(repr((case.path_parameters, case.query, case.body)).encode()) % 4:
        name_samples(case)
    redirect(case.body)
    redirect(case.query)
    # This route's job is to say 503 when asked for more workers than there are.
    if case.path == "/v1/engine/ready" and re.fullmatch(
        r"\d{1,7}", str((case.query or {}).get("workers"))
    ):
        case.query["workers"] = int(case.query["workers"]) % 2
