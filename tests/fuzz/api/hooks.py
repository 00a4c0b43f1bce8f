"""Loaded by Schemathesis, in its own environment."""

import json
import os
import re
import zlib

import schemathesis

IDS = json.loads(os.environ["SAMPLE_IDS"])
# What nginx says when a handler has died or hangs. A handler's own 503 names what is missing.
NO_ANSWER = "The engine is starting, stopping or full"


@schemathesis.hook
def before_call(context, case, kwargs):
    """Three requests in four are about a sample."""
    if zlib.crc32(repr((case.path_parameters, case.query, case.body)).encode()) % 4 == 0:
        return
    for kind, name in re.findall(r"([\w-]+)/{(\w+)}", case.path):
        case.path_parameters[name] = "sample" if name == "name" else IDS.get(kind, "sample")
    if isinstance(case.body, dict):
        for name, kind in {"agent_id": "agents", "cluster_id": "clusters"}.items():
            if isinstance(case.body.get(name), str):
                case.body[name] = IDS[kind]


@schemathesis.check
def no_fault(context, response, case):
    """With no worker, a 503 from a handler is the right answer to whatever needs one."""
    refused = response.status_code == 503 and NO_ANSWER not in response.text
    assert response.status_code < 500 or refused, "Server error"
