"""Runs real engines against a scripted model provider. The fixtures are in tests/conftest.py."""

from .engine import BIN, RELEASE_BIN, ROOT, Engine
from .provider import Provider
from .script import Gate, Reply, Request, call, calls, http_error, say, steps, team
from .waiting import PATIENCE, GaveUp, wait_until

__all__ = [
    "BIN",
    "PATIENCE",
    "RELEASE_BIN",
    "ROOT",
    "Engine",
    "Gate",
    "GaveUp",
    "Provider",
    "Reply",
    "Request",
    "call",
    "calls",
    "http_error",
    "say",
    "steps",
    "team",
    "wait_until",
]
