"""speak.py VOICE: Piper, in the sandbox, for as long as its standard input is open.

Each line in is a sentence as a JSON string. Each line out is {rate, audio}: mono 16-bit PCM, in
base64.
"""

import base64
import json
import os
import sys
from pathlib import Path

import onnxruntime
from piper import PiperConfig, PiperVoice

PAUSE_SECONDS = 0.2


def main(model: str) -> None:
    # Left alone it takes a thread for each core, which may be more than the sandbox allows.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(len(os.sched_getaffinity(0)), 4)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    voice = PiperVoice(
        session=onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]),
        config=PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes())),
    )
    rate = voice.config.sample_rate
    pause = bytes(2 * int(rate * PAUSE_SECONDS))
    for line in sys.stdin.buffer:
        parts = (part.audio_int16_bytes for part in voice.synthesize(json.loads(line)))
        audio = base64.b64encode(pause.join(parts) + pause).decode()
        print(json.dumps({"rate": rate, "audio": audio}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
