"""How scripts/verify.sh reports, with a `make` that only fails or succeeds."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def verify(tmp_path):
    def run(*checks, failing="nothing"):
        make = tmp_path / "make"
        make.write_text(f'#!/bin/sh\necho "made $*"\ncase "$*" in *{failing}) exit 2 ;; esac\n')
        make.chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "VERIFY_LOGS": str(tmp_path)}
        command = [ROOT / "scripts/verify.sh", *checks]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        lines = [" ".join(line.split()[:2]) for line in done.stdout.splitlines()]
        return done.returncode, lines, done.stderr

    return run


def test_a_line_for_each_check(verify):
    assert verify("tests", "long-tests") == (0, ["[OK] tests", "[OK] long-tests"], "")


def test_a_failure_is_logged_and_the_rest_still_run(verify, tmp_path):
    lines = ["[FAIL] tests", "[OK] benchmarks"]

    assert verify("tests", "benchmarks", failing="test") == (1, lines, "")
    assert (tmp_path / "tests.log").read_text() == "made test\n"


def test_a_check_fails_with_its_first_step(verify):
    assert verify("analysis", failing="system-packages") == (1, ["[FAIL] analysis"], "")


def test_a_scan_that_cannot_list_its_files_fails(verify, tmp_path):
    (tmp_path / "git").symlink_to("/bin/false")

    assert verify("dependencies") == (1, ["[FAIL] dependencies"], "")


def test_an_unknown_check_runs_nothing_and_names_those_of_the_manual(verify):
    status, lines, error = verify("tests", "tets")
    section = (ROOT / "docs/releasing.md").read_text().split("## The checks")[1].split("\n## ")[0]
    listed = re.findall(r"^\| `([a-z-]+)` \|", section, re.M)

    assert (status, lines) == (64, [])
    assert error == f'There is no check "tets". Choose from: {" ".join(listed)}\n'
