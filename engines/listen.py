"""listen.py FOLDER MOST_MS [LANGUAGE]: hears the recording on standard input, in the sandbox.

It decodes it, and has Silero find the speech. Given a language, or "auto", Whisper then transcribes
only that, since it makes up words for silence. Prints {ms, text?}, or {fault} with one of
"unreadable", "long", "silent" and "language".
"""

import io
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import onnxruntime

RATE = 16000
WINDOW, CONTEXT = 512, 64  # samples that Silero judges at once, and sees of the window before
LIKELY = 0.5
LEAST_WINDOWS = 4  # less speech than this is a click or a cough
MARGIN_WINDOWS = 15  # kept on each side of speech
LEAST_PIECE, MOST_PIECE = 15 * RATE, 28 * RATE  # Whisper hears 30 seconds at once
LEAST_REST = 5 * RATE  # so that the last piece is never a margin of silence alone
PAUSE = RATE // 4
THREADS = min(len(os.sched_getaffinity(0)), 8)

# Others, such as playlists, can name further files.
CONTAINERS = "wav,mp3,matroska,webm,mov,mp4,m4a,ogg,flac"


class Fault(Exception):
    pass


def decode(recording: bytes, most_ms: int) -> np.ndarray:
    """A last packet that is cut short is let go, as when a recorder was stopped."""
    resampler = av.AudioResampler("s16", "mono", RATE)
    parts, count, broken = [], 0, False
    options = {"format_whitelist": CONTAINERS}
    try:
        with av.open(io.BytesIO(recording), options=options, metadata_errors="ignore") as file:
            for packet in file.demux(file.streams.audio[0]):
                if broken and packet.size:
                    raise Fault("unreadable")
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    frames, broken = [], True
                for frame in frames:
                    frame.pts = None
                    for part in resampler.resample(frame):
                        parts.append(part.to_ndarray()[0])
                        count += part.samples
                if count > most_ms * RATE // 1000:
                    raise Fault("long")
            parts += (part.to_ndarray()[0] for part in resampler.resample(None))
    except (av.FFmpegError, IndexError, ValueError):
        raise Fault("unreadable") from None
    if not parts:
        raise Fault("unreadable")
    return np.concatenate(parts)


def speech_in(samples: np.ndarray, model: Path) -> np.ndarray:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    silero = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    sound = np.pad(samples, (CONTEXT, -len(samples) % WINDOW)).astype(np.float32) / 32768
    state, spoken = np.zeros((2, 1, 128), np.float32), []
    for at in range(0, len(sound) - CONTEXT, WINDOW):
        window = sound[None, at : at + CONTEXT + WINDOW]
        chance, state = silero.run(None, {"input": window, "state": state, "sr": np.array(RATE)})
        spoken.append(chance.item() >= LIKELY)
    if sum(spoken) < LEAST_WINDOWS:
        raise Fault("silent")
    near = np.convolve(spoken, np.ones(2 * MARGIN_WINDOWS + 1))[MARGIN_WINDOWS:] > 0
    return samples[np.repeat(near, WINDOW)[: len(samples)]]


def pieces_of(speech: np.ndarray) -> Iterator[np.ndarray]:
    """Each ends in the quietest moment that it can, so that no word is cut in two."""
    while len(speech) > MOST_PIECE:
        end = min(MOST_PIECE, len(speech) - LEAST_REST)
        energy = np.cumsum(speech[LEAST_PIECE:end].astype(np.float64) ** 2)
        cut = LEAST_PIECE + int(np.argmin(energy[PAUSE:] - energy[:-PAUSE])) + PAUSE // 2
        yield speech[:cut]
        speech = speech[cut:]
    yield speech


def transcribe(speech: np.ndarray, model: Path, language: str) -> str:
    from pywhispercpp.model import Model  # a check for a cloud does without it

    if language != "auto" and language not in Model.available_languages():
        raise Fault("language")
    whisper = Model(str(model), n_threads=THREADS, redirect_whispercpp_logs_to=None)

    words: list[str] = []
    for piece in pieces_of(speech):
        # whisper.cpp passes over what is shorter than a second.
        sound = np.pad(piece, (0, max(0, 2 * RATE - len(piece)))).astype(np.float32) / 32768
        # Shown its earlier text, it may repeat that in place of what is said.
        parts = whisper.transcribe(
            sound, language=language, n_max_text_ctx=0, suppress_nst=True, print_progress=False
        )
        words += (word for part in parts for word in part.text.split())
    return " ".join(words)


def main(folder: str, most_ms: str, language: str | None = None) -> dict[str, str | int]:
    try:
        samples = decode(sys.stdin.buffer.read(), int(most_ms))
        speech = speech_in(samples, Path(folder, "silero.onnx"))
        heard = (
            {"text": transcribe(speech, Path(folder, "whisper.bin"), language)} if language else {}
        )
    except Fault as fault:
        return {"fault": str(fault)}
    return {"ms": len(samples) * 1000 // RATE, **heard}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
