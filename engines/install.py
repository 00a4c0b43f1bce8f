"""What "tadpole engines install" runs: install.py FOLDER [ENGINE...] [OPTIONS].

Each engine has a module here with install(folder, options), and a folder of its own under FOLDER.
Steps that are done are not repeated, so a broken install is mended by running it again.
"""

import argparse
import fcntl
import subprocess
import sys
from pathlib import Path

import install_map
import install_voice
from steps import Trouble

ENGINES = {"map": install_map.install, "voice": install_voice.install}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tadpole engines install")
    parser.add_argument("folder", type=Path)
    parser.add_argument("engines", nargs="*")
    parser.add_argument("--hub", required=True)
    parser.add_argument("--whisper")
    parser.add_argument("--voice", action="append", default=[])
    options = parser.parse_args()
    try:
        for name in options.engines:
            if name not in ENGINES:
                raise Trouble(f'There is no engine "{name}". Choose from: {", ".join(ENGINES)}.')
        options.folder.mkdir(parents=True, exist_ok=True)
        with open(options.folder / "install.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for name in options.engines or ENGINES:
                ENGINES[name](options.folder / name, options)
                print(f"{name} is ready. A running engine needs no restart.")
    except (Trouble, OSError, subprocess.SubprocessError) as trouble:
        print(f"tadpole: {trouble}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
