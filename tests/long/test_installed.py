"""Real installs: the package by dpkg, in a namespace whose system folders are throwaway copies, and
"make install" from a new clone."""

import ctypes
import errno
import os
import pwd
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import ROOT, call, steps
from tests.harness.deployment import Services, Tls, run_showcase, unit_values
from tests.harness.namespace import isolated

UNITS = Path("/lib/systemd/system")
SETTINGS = Path("/etc/tadpole/tadpole.env")
SITE = Path("/etc/nginx/sites-enabled/tadpole")
SECCOMP_ALLOW, SECCOMP_ERRNO = 0x7FFF0000, 0x00050000


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def make_system_disposable(folder):
    assert os.readlink("/proc/self/ns/mnt") != os.readlink(f"/proc/{os.getppid()}/ns/mnt")
    folder.mkdir()
    sh("mount", "-t", "tmpfs", "none", folder)
    sh("mount", "-t", "tmpfs", "-o", "mode=755", "none", "/run")
    for name in ("etc", "usr", "var", "lib"):
        if not Path("/", name).is_symlink():
            for part in ("upper", "work"):
                (folder / part / name).mkdir(parents=True)
            layers = f"lowerdir=/{name},upperdir={folder}/upper/{name},workdir={folder}/work/{name}"
            sh("mount", "-t", "overlay", "-o", layers, "none", f"/{name}")


def system_calls(word):
    if not word.startswith("@"):
        return {word}
    lines = sh("systemd-analyze", "syscall-filter", word).splitlines()[1:]
    words = [line.strip() for line in lines if line.strip() and "#" not in line]
    return set().union(*map(system_calls, words))


def as_its_unit(name):
    """A unit's command, and Popen's options for its user, umask and filter on system calls."""
    text = (UNITS / name).read_text() + (UNITS / "tadpole-.service.d/10-common.conf").read_text()
    words = " ".join(unit_values(text, "SystemCallFilter")).split()
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(SECCOMP_ERRNO | errno.EPERM))
    for allowed in set().union(*map(system_calls, words)):
        number = seccomp.seccomp_syscall_resolve_name(allowed.encode())
        if number >= 0:
            assert seccomp.seccomp_rule_add(rules, SECCOMP_ALLOW, number, 0) == 0

    def confine():
        assert seccomp.seccomp_load(rules) == 0

    options = {
        "user": unit_values(text, "User")[0],
        "group": unit_values(text, "Group")[0],
        "extra_groups": [],
        "umask": int(unit_values(text, "UMask")[0], 8),
        "env": dict(line.split("=", 1) for line in unit_values(text, "Environment")),
        "preexec_fn": confine,
    }
    return shlex.split(unit_values(text, "ExecStart")[0]), options


@isolated
@pytest.mark.skipif(os.geteuid() != 0, reason="The package has several users")
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_installed_package_runs_the_showcase(new_engine, provider, tmp_path):
    sh("make", "-C", ROOT, "deb", f"DEB_FOLDER={tmp_path}")
    (package,) = tmp_path.glob("tadpole_*.deb")
    make_system_disposable(tmp_path / "system")
    assert "tadpole link" in sh("dpkg", "--install", package)
    assert Path("/etc/systemd/system/multi-user.target.wants/tadpole.service").is_symlink()
    assert sh("systemd-analyze", "verify", "tadpole.service", "tadpole-worker@2.service") == ""

    engine = new_engine(programs="/usr/bin", data="/var/lib/tadpole")
    tls = Tls(Path("/etc/ssl/tadpole"))
    tls.key.chmod(0o600)
    del engine.env["TADPOLE_DATA"]
    added = {**engine.env, **tls.settings, "PUBLIC_URL": tls.url}
    clean = SETTINGS.read_text() + "".join(f"{name}={value}\n" for name, value in added.items())
    SETTINGS.write_text(clean)
    sh("/usr/lib/tadpole/apply-site")
    site = SITE.read_text()
    SETTINGS.write_text(clean.replace("privkey.pem", "missing.pem"))
    assert engine.run("/usr/lib/tadpole/apply-site").returncode and SITE.read_text() == site
    SETTINGS.write_text(clean)

    sh("install", "-d", "-o", "redis", "-g", "tadpole", "-m", "750", "/run/redis-tadpole")
    with Services(engine) as services:
        services.start("nginx", ["/usr/sbin/nginx", "-g", "daemon off;"])
        redis = ["redis-server", "/etc/redis/redis-tadpole.conf"]
        services.start("redis", redis, user="redis", group="tadpole", extra_groups=[])
        for name in ("keeper", "fcgi", "relay", "worker@"):
            command, options = as_its_unit(f"tadpole-{name}.service")
            services.start(name, command, **options)
        services.wait_until_ready()
        run_showcase(engine.connect(provider), tls)

        provider.script = steps(call("execute_shell", command="id -u > user.txt"))
        engine.create_agent("coder", skills=["shell"])
        mission = engine.send("coder")
        engine.wait(mission, ["waiting"])
        tadpole = {"user": "tadpole", "group": "tadpole", "extra_groups": [], "cwd": "/", "env": {}}
        (question,) = engine.get("/v1/oversight/pending")["data"]
        sh("/usr/bin/tadpole", "approvals", "approve", question["id"], **tadpole)
        engine.wait(mission, ["completed"])
        assert (engine.workspace() / "user.txt").stat().st_uid == pwd.getpwnam("tadpole").pw_uid

        assert f"{tls.url}/#/signin" in sh("/usr/bin/tadpole", "link", **tadpole)
        assert "[OK] Services" in sh("/usr/bin/tadpole", "doctor", **tadpole)
        for secret in (SETTINGS, engine.data / "token", "/run/redis-tadpole/redis.sock"):
            peek = subprocess.run(["test", "-r", secret], user="www-data", group="www-data")
            assert peek.returncode == 1, secret

    sh("dpkg", "--install", package)  # as an upgrade would
    assert SETTINGS.read_text() == clean
    sh("dpkg", "--purge", "tadpole")
    assert not SETTINGS.exists() and not SITE.is_symlink()
    assert (engine.data / "tadpole.db").exists()


def test_an_install_from_a_clone_runs_the_showcase(new_engine, provider, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "opt"
    sh("git", "clone", "--quiet", ROOT, clone)
    sh("make", "-C", clone, f"-j{os.cpu_count()}", "install", f"PREFIX={prefix}")
    shutil.rmtree(clone)
    tls = Tls(tmp_path / "tls")

    engine = new_engine(tls.settings, programs=prefix / "bin").start().connect(provider)

    run_showcase(engine, tls)
