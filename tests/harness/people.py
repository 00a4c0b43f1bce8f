"""Callers other than the access token's holder."""

import copy
import itertools

import httpx

from .waiting import PATIENCE

ROLES = ["admin", "operator", "approver", "viewer"]
PASSWORD = "correct horse battery"

_numbers = itertools.count(1)


def holding(engine, token):
    """The engine as seen with another token, or with none. Only its API methods are of use."""
    seen = copy.copy(engine)
    seen.token = token
    seen.http = httpx.Client(
        base_url=engine.url,
        headers={"Authorization": f"Bearer {token}"} if token else {},
        limits=httpx.Limits(max_keepalive_connections=0),
        trust_env=False,
        verify=False,
        timeout=PATIENCE,
    )
    return seen


def with_token(engine, role, clusters=None, **fields):
    wanted = {"name": f"{role}-{next(_numbers)}", "role": role, "clusters": clusters, **fields}
    return holding(engine, engine.post("/v1/tokens", wanted)["token"])


def sign_in(engine, name, password=PASSWORD):
    session = holding(engine, None).post("/v1/auth/login", {"name": name, "password": password})
    return holding(engine, session["token"])


def new_person(engine, name, role, clusters=None):
    """Invites a person, who accepts, and is then signed in."""
    added = engine.post("/v1/people", {"name": name, "role": role, "clusters": clusters})
    chosen = {"code": added["invitation"]["code"], "new_password": PASSWORD}
    return holding(engine, holding(engine, None).post("/v1/auth/accept", chosen)["token"])
