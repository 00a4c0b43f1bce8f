"""Installs whisper.cpp, Silero, Piper and a decoder, in the layout that lib/speech.h gives."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from steps import Trouble, copy, download, from_conda_forge, python_with, run, tell

HERE = Path(__file__).resolve().parent
PACKAGES = ["piper-tts>=1.3,<2", "av>=14"]
SILERO = ["--no-deps", "silero-vad>=6,<7"]  # for its model alone: the rest would bring PyTorch
WHISPER_VERSION = "1.8.3"
WHISPER_SOURCE = "https://github.com/ggml-org/whisper.cpp"
WHISPER_SIZES = ("tiny", "base", "small")
WHISPER_FILES = ("config.json", "vocab.json", "model.safetensors")
USUAL_SIZE = "base"
USUAL_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
VOICE_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)", re.ASCII)
FILE_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


def build_whisper(program: Path) -> None:
    if not all(map(shutil.which, ("git", "cmake", "c++"))):
        raise Trouble(
            "whisper.cpp comes from conda-forge, or is built from its source. Install micromamba, "
            "or else git, cmake and g++. Then run this again."
        )
    tell("Building whisper.cpp")
    program.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=program.parent) as source:
        built = Path(source, "build")
        run("git", "clone", "--depth=1", f"--branch=v{WHISPER_VERSION}", WHISPER_SOURCE, source)
        run("cmake", "-S", source, "-B", built, "-DBUILD_SHARED_LIBS=OFF", "-DGGML_OPENMP=OFF")
        run("cmake", "--build", built, f"-j{os.cpu_count()}", "--target", "whisper-cli")
        (built / "bin/whisper-cli").replace(program)


def install_whisper(folder: Path) -> None:
    program = folder / "bin/whisper-cli"
    if program.exists():
        return
    if own := shutil.which("whisper-cli", path="/usr/local/bin:/usr/bin"):
        program.parent.mkdir(parents=True, exist_ok=True)
        program.unlink(missing_ok=True)
        program.symlink_to(own)
    elif not from_conda_forge(folder, f"whisper.cpp={WHISPER_VERSION}"):
        build_whisper(program)


def install_model(python: Path, target: Path, choice: str, hub: str) -> None:
    given = Path(choice)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as name:
        work = Path(name)
        if choice in WHISPER_SIZES:
            tell(f"Downloading openai/whisper-{choice}")
            given = work
            for file in WHISPER_FILES:
                download(f"{hub}/openai/whisper-{choice}/resolve/main/{file}", work / file)
        if all((given / file).is_file() for file in WHISPER_FILES):
            run(python, "-I", HERE / "to_ggml.py", given, work / "model.bin")
            (work / "model.bin").replace(target)
            return
    if given.is_file():
        with open(given, "rb") as file:
            if file.read(4) == b"lmgg":
                return copy(given, target)
    raise Trouble(
        f"--whisper takes {', '.join(WHISPER_SIZES)}, a ggml model, or a folder with "
        f'{", ".join(WHISPER_FILES)}. "{choice}" is none of those.'
    )


def install_piper_voice(folder: Path, choice: str, hub: str) -> None:
    """A voice counts as installed once its .onnx is there, so that comes last."""
    given = Path(choice)
    folder.mkdir(parents=True, exist_ok=True)
    if named := VOICE_NAME.fullmatch(choice):
        locale, language, speaker, quality = named.groups()
        place = f"{hub}/rhasspy/piper-voices/resolve/main/{language}/{locale}/{speaker}/{quality}"
        if not (folder / f"{choice}.onnx").exists():
            tell(f"Downloading the voice {choice}")
            for file in (f"{choice}.onnx.json", f"{choice}.onnx"):
                download(f"{place}/{file}", folder / file)
    elif given.suffix == ".onnx" and given.is_file() and Path(f"{given}.json").is_file():
        if not FILE_NAME.fullmatch(given.stem):
            raise Trouble(f"Rename {given.name}, using only letters, digits, '-', '_' and '.'.")
        for file in (Path(f"{given}.json"), given):
            copy(file, folder / file.name)
    else:
        raise Trouble(
            f"--voice takes a name such as {USUAL_VOICES[0]}, or a Piper .onnx file with its "
            f'.onnx.json beside it. "{choice}" is neither.'
        )


def install(folder: Path, options: argparse.Namespace) -> None:
    hub = options.hub.rstrip("/")
    voices, model = folder / "voices", folder / "whisper.bin"
    for choice in options.voice or (() if any(voices.glob("*.onnx")) else USUAL_VOICES):
        install_piper_voice(voices, choice, hub)
    install_whisper(folder / "whisper")
    python = python_with(folder / "python", PACKAGES, SILERO)
    silero = next((folder / "python").glob("lib/*/site-packages/silero_vad/data/silero_vad.onnx"))
    copy(silero, folder / "silero.onnx")
    if options.whisper or not model.exists():
        install_model(python, model, options.whisper or USUAL_SIZE, hub)
    run(python, "-I", "-c", "import av, onnxruntime, piper")
    run(folder / "whisper/bin/whisper-cli", "--help")

    # The sandbox shows /usr, but must be told of a Python that lives elsewhere.
    elsewhere = not Path(sys.base_prefix).is_relative_to("/usr")
    (folder / "ready.json").write_text(json.dumps({"visible": [sys.base_prefix] * elsewhere}))
