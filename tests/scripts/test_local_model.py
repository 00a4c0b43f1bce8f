"""Runs scripts/local-model.sh on a made-up machine.

PATH holds only basic utilities and fakes, so nothing here opens a socket. The fakes are shell
scripts that keep their state as files in $STATE and log every call to $STATE/calls.
"""

import json
import os
import pty
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "local-model.sh"
BASH = shutil.which("bash")
GIB = 1024**3
QWEN = "Qwen/Qwen2.5-1.5B-Instruct"
SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
UTILITIES = "awk cat cp cut dirname grep gzip ln mkdir mv paste readlink rm sleep tail tar tr"

OLLAMA = r"""
case $1 in
serve)
    [[ ! -e $STATE/port-taken ]] || { echo 'address already in use'; exit 1; }
    echo $$ >"$STATE/pid"
    exec tail -f /dev/null ;;
pull)
    [[ ! -e $STATE/interrupt ]] || kill -TERM $PPID
    [[ ! -e $STATE/no-library ]] && echo "$2" >>"$STATE/models" ;;
create)
    cp Modelfile "$STATE/Modelfile"
    [[ ! -e $STATE/no-convert ]] && echo "$2:latest" >>"$STATE/models" ;;
esac
"""

CONDA = r"""
[[ ! -e $STATE/no-conda ]] && mkdir -p "$4/bin" && cp "$STATE/ollama" "$4/bin/"
"""

CURL = r"""
url=${!#} output=/dev/stdout body='' resume=''
while (($#)); do
    case $1 in -o) output=$2 ;; -d) body=$2 ;; -C) resume=1 ;; esac
    shift
done
case $url in
*/api/tags)
    [[ -e $STATE/running || -e $STATE/pid ]] || exit 7
    list=''
    while read -r name; do list+=",{\"name\":\"$name\"}"; done <"$STATE/models"
    echo "{\"models\":[${list#,}]}" ;;
*/api/show)
    case $body in
    *embed*) echo '{"capabilities":["embedding"]}' ;;
    *remote*) echo '{"capabilities":["completion"],"remote_host":"elsewhere"}' ;;
    *bare*) echo '{"capabilities":["completion"],"template":"{{ .Prompt }}"}' ;;
    *) echo '{"capabilities":["completion"],"template":"{{ .Messages }}"}' ;;
    esac ;;
*/api/chat)
    if [[ -e $STATE/mute ]]; then echo '{"error":"out of memory"}'
    else echo '{"message":{"content":"Hello"}}'; fi ;;
*)
    file=$STATE/web/${url#*://}
    [[ -f $file ]] || exit 22
    [[ -z $resume || ! -e $STATE/no-ranges ]] || exit 33
    if [[ $output == /dev/stdout ]]; then cat "$file"; else cat "$file" >"$output"; fi ;;
esac
"""


class Machine:
    def __init__(self, root):
        self.root = root
        self.home = root / "my data" / "ollama"
        self.link = self.home / "ollama"
        (root / "bin").mkdir()
        for name in UTILITIES.split():
            (root / "bin" / name).symlink_to(shutil.which(name))
        self.write("state/models")
        self.write("state/calls")
        self.fake("ollama", OLLAMA)
        shutil.copy(root / "bin/ollama", root / "state/ollama")
        self.fake("curl", CURL)
        self.fake("zstd", "gzip -dc")
        self.platform("Linux", "x86_64")
        self.hardware(gib=16, cores=8)

    def write(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def fake(self, name, body):
        log = f'echo "{name} $*" >>"$STATE/calls"'
        self.write(f"bin/{name}", f"#!{BASH}\n{log}\n{body}\n").chmod(0o755)

    def remove(self, name):
        (self.root / "bin" / name).unlink()

    def set(self, *flags):
        for flag in flags:
            self.write(f"state/{flag}")

    def platform(self, system, arch):
        self.fake("uname", f"[[ $1 == -s ]] && echo {system} || echo {arch}")

    def hardware(self, gib, cores, gpu_mib=0):
        self.write("proc/meminfo", f"MemTotal: {gib * GIB // 1024} kB\n")
        self.fake("nproc", f"echo {cores}")
        if gpu_mib:
            self.fake("nvidia-smi", f"[[ $1 == -L ]] && echo 'GPU 0: Fake' || echo {gpu_mib}")

    def publish_repo(self, repo, host="huggingface.co", template="<|im_start|>", weights=True):
        files = {"tokenizer_config.json": template, "README.md": "", "onnx/config.json": ""}
        if weights:
            files["model.safetensors"] = "weights"
        listing = {"siblings": [{"rfilename": name} for name in files]}
        self.write(f"state/web/{host}/api/models/{repo}", json.dumps(listing))
        for name, text in files.items():
            self.write(f"state/web/{host}/{repo}/resolve/main/{name}", text)

    def publish_release(self, archive="ollama-linux-amd64.tar.zst", member="bin/ollama"):
        with tarfile.open(self.write(f"state/web/ollama.com/download/{archive}"), "w:gz") as tar:
            tar.add(self.root / "state/ollama", member)

    def run(self, args=("my data",), stdin=subprocess.DEVNULL, **settings):
        (self.root / "state/pid").unlink(missing_ok=True)
        env = {"PATH": f"{self.root}/bin", "STATE": f"{self.root}/state", "LOCAL_MODEL": "1"}
        program = 'source "$1"; shift; PROC=proc CGROUPS=cgroup; main "$@"'
        result = subprocess.run(
            [BASH, "-c", program, "test", SCRIPT, *args],
            check=False,
            cwd=self.root,
            env=env | settings,
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=30,
        )
        pid = self.root / "state/pid"
        if pid.exists():
            with pytest.raises(ProcessLookupError):  # no outcome may leave the server running
                os.kill(int(pid.read_text()), 0)
        return result

    def succeeds(self, **settings):
        result = self.run(**settings)
        assert result.returncode == 0, result.stderr
        return result.stderr

    def fails(self, expected, **settings):
        result = self.run(**settings)
        assert result.returncode == 1, result.stderr
        assert expected in result.stderr
        assert result.stderr.splitlines()[-2].startswith("What to do: ")
        assert not self.link.is_symlink()
        return result.stderr

    @property
    def calls(self):
        return (self.root / "state/calls").read_text()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_usage():
    result = subprocess.run([SCRIPT], check=False, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (2, "Usage: local-model.sh DATA_DIR\n")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LOCAL_MODEL", "0"),
        ("LOCAL_MODEL", "maybe"),
        ("LOCAL_MODEL_NAME", 'two "words"'),
        ("LOCAL_MODEL_NAME", "big:120b-CLOUD"),
        ("LOCAL_MODEL_REPO", "../up"),
    ],
)
def test_a_no_or_a_bad_setting_does_nothing(machine, name, value):
    machine.fails(name, **{name: value})
    assert machine.calls == ""


def test_no_terminal_means_no(machine):
    machine.fails("LOCAL_MODEL=1 make run", LOCAL_MODEL="")
    assert not machine.home.exists()


@pytest.mark.parametrize(("reply", "code"), [("y", 0), ("YES", 0), ("n", 1), ("", 1)])
def test_asks_after_giving_the_size(machine, reply, code):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(f"{reply}\n".encode())
        result = machine.run(stdin=stdin, LOCAL_MODEL="")
    assert result.returncode == code
    assert result.stderr.index("2500 MB") < result.stderr.index("[y/N]")
    assert ("ollama pull" in machine.calls) == (code == 0)


def test_missing_curl(machine):
    machine.remove("curl")
    machine.fails("install curl")


def test_unwritable_data_dir(machine):
    machine.write("my data")
    machine.fails("cannot write to")


def test_prefers_ollama_on_path(machine):
    machine.fake("micromamba", CONDA)
    machine.succeeds()
    assert machine.link.readlink() == machine.root / "bin/ollama"
    assert "micromamba" not in machine.calls
    assert "/api/chat" in machine.calls


@pytest.mark.parametrize(
    ("tool", "gpu_mib", "build"), [("micromamba", 0, "cpu"), ("conda", 8192, "cuda")]
)
def test_installs_from_conda_forge(machine, tool, gpu_mib, build):
    machine.remove("ollama")
    machine.fake(tool, CONDA)
    machine.hardware(16, 8, gpu_mib)
    machine.succeeds()
    assert f"--override-channels -c conda-forge ollama=*={build}*" in machine.calls
    assert machine.link.readlink() == machine.home / "conda/bin/ollama"


@pytest.mark.parametrize(
    ("system", "arch", "archive", "member"),
    [
        ("Linux", "x86_64", "ollama-linux-amd64.tar.zst", "bin/ollama"),
        ("Linux", "aarch64", "ollama-linux-arm64.tar.zst", "bin/ollama"),
        ("Darwin", "arm64", "ollama-darwin.tgz", "ollama"),
    ],
)
def test_falls_back_to_the_release(machine, system, arch, archive, member):
    machine.remove("ollama")
    machine.fake("micromamba", CONDA)
    machine.set("no-conda")
    machine.platform(system, arch)
    machine.publish_release(archive, member)
    machine.succeeds()
    assert machine.link.readlink() == machine.home / "release" / member
    assert not (machine.home / archive).exists()


def test_release_problems(machine):
    machine.remove("ollama")
    machine.fails("could not be installed")
    machine.write("state/web/ollama.com/download/ollama-linux-amd64.tar.zst", "damaged")
    machine.fails("could not be installed")
    assert not list(machine.home.glob("*.zst"))
    machine.remove("zstd")
    machine.fails("install zstd")
    machine.platform("Linux", "riscv64")
    machine.fails("could not be installed")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("localhost", "http://localhost:11434"),
        ("0.0.0.0:5000", "http://127.0.0.1:5000"),
        (":5000", "http://127.0.0.1:5000"),
        ("[::1]:5000", "http://[::1]:5000"),
        ("http://127.0.0.1:5000/", "http://127.0.0.1:5000"),
        ("https://models.test/ollama/", "https://models.test:443/ollama"),
    ],
)
def test_a_running_server_with_a_chat_model_is_enough(machine, host, url):
    machine.remove("ollama")
    machine.set("running")
    machine.write("state/models", "chatty:1b\n")
    assert "ready: chatty:1b" in machine.succeeds(OLLAMA_HOST=host, LOCAL_MODEL="")
    assert f" {url}/api/tags" in machine.calls
    assert not machine.home.exists()


def test_embedding_and_cloud_models_do_not_count(machine):
    machine.set("running")
    machine.write("state/models", "embed:latest\nremote:latest\nbig:120b-cloud\n")
    machine.succeeds()
    assert "ollama pull" in machine.calls
    assert "ollama serve" not in machine.calls


def test_a_second_run_neither_asks_nor_downloads(machine):
    machine.succeeds()
    machine.succeeds(LOCAL_MODEL="")
    assert machine.calls.count("ollama pull") == 1


def test_a_silent_remote_host_is_not_started_here(machine):
    machine.fails("start Ollama there", OLLAMA_HOST="models.test:11434")
    assert "ollama serve" not in machine.calls


def test_server_that_cannot_start(machine):
    machine.set("port-taken")
    machine.fails("address already in use")


def test_interruption_stops_the_server(machine):
    machine.set("interrupt")
    machine.fails("interrupted")


@pytest.mark.parametrize(
    ("gib", "cores", "gpu_mib", "tag"),
    [
        (2, 2, 0, "qwen3:0.6b"),
        (4, 8, 0, "qwen3:1.7b"),
        (64, 2, 0, "qwen3:1.7b"),
        (64, 32, 0, "qwen3:4b-instruct"),
        (16, 8, 2048, "qwen3:4b-instruct"),
        (16, 8, 8192, "qwen3:8b"),
        (32, 8, 24576, "qwen3:14b"),
    ],
)
def test_picks_a_model_for_the_hardware(machine, gib, cores, gpu_mib, tag):
    machine.hardware(gib, cores, gpu_mib)
    machine.succeeds()
    assert f"ollama pull {tag}\n" in machine.calls


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": 4 * GIB}),
        ("0::/a/b", {"a/memory.max": 4 * GIB, "a/b/memory.max": "max"}),
        ("0::/a", {"a/cpu.max": "200000 100000", "cpu.max": "max 100000"}),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": 4 * GIB}),
        ("2:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}),
    ],
)
def test_respects_cgroup_limits(machine, membership, files):
    machine.write("proc/self/cgroup", f"{membership}\n")
    for path, value in files.items():
        machine.write(f"cgroup/{path}", f"{value}\n")
    machine.succeeds()
    assert "ollama pull qwen3:1.7b\n" in machine.calls


def test_apple_silicon_counts_as_a_gpu(machine):
    (machine.root / "proc/meminfo").unlink()
    machine.platform("Darwin", "arm64")
    machine.fake("sysctl", f"echo {16 * GIB}")
    machine.succeeds()
    assert "ollama pull qwen3:8b\n" in machine.calls


def test_too_little_memory(machine):
    machine.hardware(1, 1)
    machine.fails("1024 MiB")
    machine.hardware(2, 1)
    machine.set("no-library")
    machine.fails("need 3500 MiB")


def test_a_named_model_is_pulled_beside_others(machine):
    machine.write("state/models", "chatty:1b\n")
    assert "ready: mine:3b" in machine.succeeds(LOCAL_MODEL_NAME="mine:3b")


def test_a_named_model_has_no_fallback(machine):
    machine.set("no-library")
    machine.fails("unset LOCAL_MODEL_NAME", LOCAL_MODEL_NAME="mine:3b")
    assert "huggingface" not in machine.calls


def test_a_model_that_cannot_answer_is_removed(machine):
    machine.set("mute")
    machine.fails("out of memory")
    assert "ollama rm qwen3:4b-instruct" in machine.calls


def test_falls_back_through_the_repos(machine):
    machine.set("no-library")
    machine.publish_repo(SMOL)
    machine.succeeds()
    assert machine.calls.index(QWEN) < machine.calls.index(SMOL)
    assert "ollama create smollm2-1.7b-instruct --quantize q4_K_M" in machine.calls
    assert "README" not in machine.calls
    assert "onnx" not in machine.calls
    modelfile = (machine.root / "state/Modelfile").read_text()
    assert "<|im_start|>assistant\n" in modelfile
    assert "PARAMETER stop <|im_end|>" in modelfile
    assert not (machine.home / "download").exists()


def test_every_source_failing(machine):
    machine.set("no-library")
    machine.fails("HF_ENDPOINT")


def test_a_named_repo_skips_the_library_and_uses_the_mirror(machine):
    machine.publish_repo("me/Mine", host="mirror.test", template="[INST]")
    machine.succeeds(LOCAL_MODEL_REPO="me/Mine", HF_ENDPOINT="https://mirror.test/")
    machine.succeeds(LOCAL_MODEL_REPO="me/Mine")
    assert "ollama pull" not in machine.calls
    assert machine.calls.count("ollama create mine") == 1
    assert (machine.root / "state/Modelfile").read_text() == "FROM .\n"


def test_a_broken_download_resumes(machine):
    machine.publish_repo(SMOL)
    (machine.root / f"state/web/huggingface.co/{SMOL}/resolve/main/model.safetensors").unlink()
    machine.fails("downloads resume", LOCAL_MODEL_REPO=SMOL)
    machine.publish_repo(SMOL)
    machine.succeeds(LOCAL_MODEL_REPO=SMOL)
    assert machine.calls.count("main/tokenizer_config.json") == 1
    assert "model.safetensors.part -C - " in machine.calls


def test_a_server_without_ranges_still_works(machine):
    machine.publish_repo(SMOL)
    machine.set("no-ranges")
    machine.succeeds(LOCAL_MODEL_REPO=SMOL)


def test_unusable_repos(machine):
    machine.publish_repo("me/gguf", weights=False)
    machine.fails("no safetensors", LOCAL_MODEL_REPO="me/gguf")
    machine.publish_repo("me/bare", template="")
    machine.fails("chat template", LOCAL_MODEL_REPO="me/bare")
    assert "ollama rm bare" in machine.calls
    machine.publish_repo(SMOL)
    machine.set("no-convert")
    machine.fails("could not be imported", LOCAL_MODEL_REPO=SMOL)
    assert not list(machine.home.glob("download/*"))
