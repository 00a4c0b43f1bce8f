"""Tests that need addresses other than loopback's, in a network that leads nowhere.

    @isolated
    def test_something(new_engine): ...

The test, with its fixtures, is run by a second pytest in a network namespace of its own. There is
only `lo` there, which also carries the addresses below. They are reserved for documentation.
What the test mounts is its own too.
"""

import inspect
import os
import subprocess
import sys

import pytest

PUBLIC = ("203.0.113.1", "203.0.113.2", "203.0.113.3")
# The first two share a /64. Absent if the kernel has no IPv6: see needs_ipv6.
PUBLIC_V6 = ("2001:db8:0:1::1", "2001:db8:0:1::2", "2001:db8:0:2::1")

INSIDE = "TADPOLE_TEST_ISOLATED"
HAS_IPV6 = os.path.exists("/proc/net/if_inet6")
needs_ipv6 = pytest.mark.skipif(not HAS_IPV6, reason="The kernel has no IPv6")


def _set_up():
    steps = ["link set lo up", *(f"address add {address}/32 dev lo" for address in PUBLIC)]
    if HAS_IPV6:
        steps += [f"address add {address}/128 dev lo nodad" for address in PUBLIC_V6]
    return " && ".join(f"PATH=$PATH:/usr/sbin:/sbin ip {step}" for step in steps)


def _run_inside(request, folder):
    unshare = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    trial = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"This system allows no network namespace: {trial.stderr.strip()}")

    test = [sys.executable, "-m", "pytest", f"--basetemp={folder}", request.node.nodeid]
    done = subprocess.run(
        [*unshare, "sh", "-c", f'{_set_up()} && exec "$@"', "sh", *test],
        cwd=request.config.rootpath,
        env={**os.environ, INSIDE: "1", "PYTEST_ADDOPTS": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        pytest.fail(done.stdout, pytrace=False)


def isolated(test):
    """Goes above the test's marks. A parametrize mark must give its names as one string."""
    if os.environ.get(INSIDE):
        return test

    def outside(request, tmp_path, **_):
        _run_inside(request, tmp_path / "inside")

    outside.pytestmark = getattr(test, "pytestmark", [])
    lists = [mark.args[0] for mark in outside.pytestmark if mark.name == "parametrize"]
    names = " ".join(["request tmp_path", *lists]).replace(",", " ").split()
    outside.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    )
    return outside
