"""The Debian package and the Compose file, with their services run as plain processes."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.harness import BIN, RELEASE_BIN, ROOT
from tests.harness.deployment import (
    Services,
    Tls,
    copy_built_checkout,
    run_showcase,
    short_folder,
    unit_values,
)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_the_api_may_open_gpus_and_no_other_device():
    units = ROOT / "deploy/systemd"
    paths = [units / "tadpole-fcgi.service", *(units / "tadpole-.service.d").iterdir()]
    text = "".join(path.read_text() for path in paths)

    assert unit_values(text, "PrivateDevices") == []
    assert unit_values(text, "DevicePolicy") == ["closed"]
    assert unit_values(text, "DeviceAllow") == ["char-nvidia* rw"]


@needs("dpkg-shlibdeps")
def test_a_package_follows_the_libraries_that_are_linked_in(new_engine, tmp_path):
    checkout, library = tmp_path / "checkout", tmp_path / "library.a"
    run = new_engine().run
    make = ["make", "-C", checkout, f"LINKED_IN={library}"]
    library.touch()
    copy_built_checkout(checkout, RELEASE_BIN)
    assert run(*make, "--question", "build/bin/tadpole-keeper").returncode == 0

    # As dpkg leaves an update: just written, but dated when it was built.
    built = max(path.stat().st_mtime_ns for path in checkout.glob("build/bin/*"))
    while library.stat().st_ctime_ns <= built:
        os.utime(library, (1, 1))
    done = run(*make, "deb", "STORE_SQLITE=-lsqlite3", f"DEB_FOLDER={tmp_path}")
    assert done.returncode == 0, done.stderr

    (package,) = tmp_path.glob("tadpole_*.deb")
    linked_in = run("dpkg-deb", "--field", package, "Built-Using").stdout
    assert re.fullmatch(r"openssl \(= \d\S*\)\n", linked_in), linked_in


@needs("dpkg-shlibdeps")
def test_the_package_runs_the_showcase_over_tls(new_engine, provider, tmp_path):
    checkout, root = tmp_path / "checkout", tmp_path / "root"
    engine = new_engine(programs=root / "usr/bin", data="var/lib/tadpole")
    copy_built_checkout(checkout, RELEASE_BIN)
    done = engine.run("make", "-C", checkout, "deb", f"DEB_FOLDER={tmp_path}")
    assert done.returncode == 0, done.stderr
    shutil.rmtree(checkout)
    (package,) = tmp_path.glob("tadpole_*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    depends = engine.run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ("libsqlite3", "libfcgi", "nginx", "redis-server"))
    linked_in = engine.run("dpkg-deb", "--field", package, "Built-Using").stdout
    assert re.fullmatch(r"(?=.*sqlite3 \(= 3)(?=.*openssl \(= \d).*\)\n", linked_in), linked_in
    for program in (root / "usr/bin").iterdir():
        assert (root / f"usr/share/man/man1/{program.name}.1.gz").exists()
    assert (root / "usr/share/doc/tadpole/changelog.gz").exists()

    tls = Tls(tmp_path / "tls")
    with short_folder() as run, Services(engine) as services:
        for name in ("etc/tadpole/tadpole.env", "etc/redis/redis-tadpole.conf"):
            text = (root / name).read_text().replace("/run/", f"{run}/")
            (root / name).write_text(text.replace("/var/lib/tadpole", str(engine.data)))
        for name in ("tadpole", "redis-tadpole"):
            (run / name).mkdir()
        del engine.env["TADPOLE_DATA"]  # so that the package's own settings are found
        engine.env |= tls.settings
        services.start_nginx(run, engine.cli("site").stdout)
        services.start("redis", ["redis-server", root / "etc/redis/redis-tadpole.conf"])
        units = root / "lib/systemd/system"
        for name in " ".join(unit_values((units / "tadpole.service").read_text(), "Wants")).split():
            if name.startswith("tadpole-"):
                (command,) = unit_values((units / name.replace("@1", "@")).read_text(), "ExecStart")
                program, *words = shlex.split(command)
                services.start(name, [root / program[1:], *words])
        services.wait_until_ready()

        run_showcase(engine.connect(provider), tls)
        backup = engine.cli("backup", tmp_path)
        assert backup.returncode == 0, backup.stderr
        report = engine.cli("doctor").stdout
        assert "[OK] Services" in report and "[OK] TLS" in report and "[FAIL]" not in report


def compose_command(engine, env):
    """The plugin of Compose 2 if there is one. Neither form needs a Docker engine for this."""
    if (
        shutil.which("docker")
        and engine.run("docker", "compose", "version", env=env).returncode == 0
    ):
        return ["docker", "compose"]
    if not shutil.which("docker-compose"):
        pytest.skip("Docker Compose is not installed")
    return ["docker-compose"]


def compose_config(engine, *files):
    import yaml

    (engine.folder / "deploy").symlink_to(ROOT / "deploy")
    shutil.copy(ROOT / "docker-compose.yml", engine.folder)
    (engine.folder / ".env").write_text((ROOT / ".env.example").read_text() + "\nTLS_PORT=9443\n")
    flags = [word for name in ("docker-compose.yml", *files) for word in ("-f", name)]
    no_docker = {"DOCKER_HOST": f"unix://{engine.folder}/none", "COMPOSE_PROFILES": "cli,ollama"}
    done = engine.run(*compose_command(engine, no_docker), *flags, "config", env=no_docker)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def mounts(service):
    """Compose 1 and 2 print them differently."""
    return [
        volume["target"] if isinstance(volume, dict) else volume.split(":")[1]
        for volume in service["volumes"]
    ]


def test_the_compose_services_run_the_showcase(new_engine, provider, tmp_path):
    engine = new_engine()
    config = compose_config(engine, "deploy/compose-tls.yml")
    for name, service in config.items():
        assert (service["user"], service["cap_drop"]) == ("10001:10001", ["ALL"]), name
        assert name == "cli" or service["healthcheck"]["test"], name
        assert ("ports" in service) == (name == "nginx")
    assert [name for name, service in config.items() if "build" in service] == ["keeper"]
    assert "/var/lib/tadpole" not in mounts(config["nginx"]) + mounts(config["relay"])

    tls = Tls(tmp_path / "tls")
    with short_folder() as run, Services(engine) as services:
        places = {
            "/var/lib/tadpole": engine.data,
            "/etc/tadpole/tls": tmp_path / "tls",
            "/run/tadpole": run / "sockets",
            "/run/redis-tadpole": run / "redis",
        }
        (run / "sockets").mkdir()

        def environment(name):
            """Only a volume that the container mounts is shared. Ports are this test's own."""
            seen = {mount: places[mount] for mount in mounts(config[name])}
            own = {path: run / f"{name}-{n}" for n, path in enumerate(places)}
            env = dict(engine.env)
            for key, value in config[name]["environment"].items():
                path = next((path for path in places if path in value), None)
                if path:
                    env[key] = value.replace(path, str((own | seen)[path]))
                else:
                    env[key] = value.replace("/tmp/", f"{run}/tmp-")
            if name == "nginx":
                env["TLS_PORT"] = tls.settings["TLS_PORT"]
            return env | {"PORT": str(engine.port), "BIND_ADDRESS": "127.0.0.1"}

        names = ["redis", "relay", "nginx", "fcgi", "keeper", "engine-worker", "engine-worker"]
        for number, name in enumerate(names):
            command = [BIN / "tadpole", *config[name]["command"]]
            services.start(f"{name}-{number}", command, environment(name))
        services.wait_until_ready(workers=2)

        run_showcase(engine.connect(provider), tls)
        for name in set(names):
            _, _, *words = config[name]["healthcheck"]["test"]
            done = engine.cli(*words, env=environment(name))
            assert done.returncode == 0, done.stderr
        assert engine.cli(*config["cli"]["command"], env=environment("cli")).returncode == 0
