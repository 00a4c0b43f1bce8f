"""Installs whisper.cpp, Silero, Piper and a decoder, in the layout that lib/speech.h gives."""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from steps import Trouble, copy, download, python_with, run, tell

HERE = Path(__file__).resolve().parent
# whisper.cpp comes as a library: conda-forge's program is built without AVX (see docs/voice.md).
PACKAGES = ["pywhispercpp>=1.5,<2", "piper-tts>=1.3,<2", "av>=14"]
SILERO = ["--no-deps", "silero-vad>=6,<7"]  # for its model alone: the rest would bring PyTorch
WHISPER_SIZES = ("tiny", "base", "small")
WHISPER_FILES = ("config.json", "vocab.json", "model.safetensors")
USUAL_SIZE = "base"
USUAL_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
TRIAL = "import sys, av, piper, pywhispercpp.model as whisper; whisper.Model(sys.argv[1])"
VOICE_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)", re.ASCII)
FILE_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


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
    python = python_with(folder / "python", PACKAGES, SILERO)
    silero = next((folder / "python").glob("lib/*/site-packages/silero_vad/data/silero_vad.onnx"))
    copy(silero, folder / "silero.onnx")
    if options.whisper or not model.exists():
        install_model(python, model, options.whisper or USUAL_SIZE, hub)
    run(python, "-I", "-c", TRIAL, model, advice="On x86, Whisper needs a processor with AVX2.")

    # The sandbox shows /usr, but must be told of a Python that lives elsewhere.
    elsewhere = not Path(sys.base_prefix).is_relative_to("/usr")
    (folder / "ready.json").write_text(json.dumps({"visible": [sys.base_prefix] * elsewhere}))
