#!/usr/bin/env python3
"""Check an evidence pack without Tadpole OS.

It follows docs/evidence.md, and shares no code with the engine.

pip install cryptography
python3 verify-evidence.py evidence-ID.tar PUBLIC_KEY_AS_HEX
"""

import hashlib
import io
import json
import re
import sys
import tarfile
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

Files = dict[str, bytes]
Object = dict[str, Any]

FIXED = {"journal.jsonl", "audit.jsonl", "result.txt", "receipt.json", "report.html"}
PART = r"[A-Za-z0-9 _-][A-Za-z0-9 _.-]*"
INTEGER = "(0|[1-9][0-9]*)"


def need(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def sha(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def unpack(archive: bytes) -> Files:
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
        return {
            m.name.partition("/")[2]: archive[m.offset_data : m.offset_data + m.size] for m in tar
        }


def check_files(files: Files, manifest: Object) -> list[str]:
    need(
        (manifest["format"], manifest["version"]) == ("tadpole-evidence", 1),
        "not a pack of version 1",
    )
    names = [member["name"] for member in manifest["members"]] + [
        "manifest.json",
        "proof.txt",
        "head.json",
    ]
    need(sorted(names) == sorted(files) and set(names) >= FIXED, "the files are not those listed")
    for member in manifest["members"]:
        name, data = member["name"], files[member["name"]]
        need(
            re.fullmatch(f"{PART}(/{PART})*", name) and len(name) <= 100,
            f"{name!r} is not a fit name",
        )
        need((len(data), sha(data)) == (member["bytes"], member["sha256"]), f"{name} was changed")
    return names


def build_archive(files: Files, names: list[str], manifest: Object) -> bytes:
    archive = bytearray()
    for name in names:
        data, header = files[name], bytearray(512)
        fields = {0: name, 100: "0000644", 108: "0000000", 116: "0000000", 124: f"{len(data):011o}"}
        fields |= {
            136: f"{manifest['made_at'] // 1000:011o}",
            148: " " * 8,
            156: "0",
            257: "ustar",
            263: "00",
        }
        for offset, text in (fields | {345: "evidence-" + manifest["mission"]["id"]}).items():
            header[offset : offset + len(text)] = text.encode()
        header[148:155] = b"%06o\0" % sum(header)
        archive += header + data + bytes(-len(data) % 512)
    return bytes(archive + bytes(1024))


def check_head(text: str, key: str) -> tuple[int, str]:
    head = re.fullmatch(
        f'{{"size":{INTEGER},"root":"([0-9a-f]{{64}})","at":{INTEGER},'
        f'"public_key":"([0-9a-f]{{64}})","signature":"([0-9a-f]{{128}})"}}\n',
        text,
    )
    if not head or head[4] != key:
        raise ValueError("head.json is misspelt, or names another key")
    size, root, at, _, signature = head.groups()
    signed = f"tadpole-audit-head\n{size}\n{root}\n{at}\n".encode()
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(
            bytes.fromhex(signature), signed
        )
    except InvalidSignature:
        raise ValueError("the head's signature is wrong") from None
    return int(size), root


def lines(data: bytes) -> list[Object]:
    *whole, rest = data.split(b"\n")
    need(not rest, "a line has no end")
    return [json.loads(line) for line in whole]


def check_entries(journal: list[Object], audit: list[Object], mission: Object) -> dict[int, str]:
    known: dict[int, str] = {}
    for entries in (journal, audit):
        before = 0
        for line in entries:
            number, _, kind, _, subject, row, content_hash = json.loads(line["leaf"])
            need(number > before and number not in known, f"entry {number} is out of order")
            known[number], before = line["leaf"], number
            if entries is audit:
                content = line["content"]
                need(
                    json.loads(content).get("mission_id") == mission["id"],
                    f"entry {number} is another mission's",
                )
            else:
                need(row > 0, f"entry {number} is not of the journal")
                if line.get("record") is None:
                    may = kind == "tool" or (
                        kind == "run" and subject in ("started", "hook_result")
                    )
                    need(may, f"entry {number} may not be withheld")
                    continue
                place = f"{mission['number']}/{line['run']}/{line['seq']}/{line['at']}"
                content = f"{place}\n{line['record']}"
            need(sha(content.encode()) == content_hash, f"entry {number} was changed")
    return known


def check_proof(files: Files, known: dict[int, str], mission: str, size: int, root: str) -> None:
    text = files["proof.txt"].decode()
    need(re.fullmatch(f"{INTEGER}\n{INTEGER}\n([0-9a-f]{{64}}\n)*", text), "proof.txt is misspelt")
    seal, time, *rest = text.split()
    need(max(known, default=0) < int(seal) <= size, "the seal is out of place")
    content = f'{{"mission_id":"{mission}","manifest_sha256":"{sha(files["manifest.json"])}"}}'
    known = known | {
        int(seal): f'[{seal},{time},"evidence","engine","{mission}",0,"{sha(content.encode())}"]'
    }
    hashes = iter(rest)

    def node(after: int, last: int, inside: list[int]) -> str:
        if not inside:
            return next(hashes, "")
        if last - after == 1:
            return sha(b"\0" + known[last].encode())
        middle = after + (1 << (last - after - 1).bit_length() - 1)
        left = node(after, middle, [number for number in inside if number <= middle])
        right = node(middle, last, [number for number in inside if number > middle])
        need(left and right, "the proof is too short")
        return sha(b"\1" + bytes.fromhex(left + right))

    need(
        node(0, size, list(known)) == root and next(hashes, None) is None,
        "the proof does not give the signed root",
    )


def check_story(files: Files, manifest: Object, journal: list[Object]) -> None:
    runs: dict[int, list[Object]] = {}
    for run in manifest["runs"]:
        fits = (
            run["id"] > next(reversed(runs)) and run.get("parent") in runs
            if runs
            else not run.get("parent")
        )
        need(fits, f"run {run['id']} is out of place")
        runs[run["id"]] = []
    written: dict[str, str | None] = {}
    for line in journal:
        record = json.loads(line.get("record") or "{}")
        need(
            line["run"] in runs and line["seq"] == len(runs[line["run"]]),
            "a record is out of place",
        )
        runs[line["run"]].append(record)
        if (
            record.get("kind") in ("child_started", "step")
            and record.get("run")
            and not record.get("inherited")
        ):
            need(record["run"] in runs, f"run {record['run']} is left out")
        for file in (record.get("files") or []) if record.get("kind") == "tool_result" else []:
            if file["action"] == "written" and not file.get("vault"):
                written[file["path"]] = file.get("sha256")
            elif file["action"] == "deleted" and not file.get("vault"):
                written.pop(file["path"], None)
    for run in manifest["runs"]:
        ends = [record.get("kind") == "finished" for record in runs[run["id"]]]
        need(
            len(ends) == run["records"] and sum(ends) == 1 and ends[-1],
            f"run {run['id']} is not whole",
        )
    end = runs[manifest["runs"][0]["id"]][-1]
    need(
        (end["text_hash"], end["status"])
        == (sha(files["result.txt"]), manifest["mission"]["status"]),
        "wrong result",
    )
    listed = manifest["deliverables"]
    need(
        written == {d["path"]: d.get("sha256") for d in listed if d.get("recorded")},
        "wrong deliverables",
    )
    hashes = {member["name"]: member["sha256"] for member in manifest["members"]}
    need(
        all(hashes[d["member"]] == d["sha256"] for d in listed if d.get("member")),
        "a deliverable was changed",
    )


def problem(pack: bytes | Files, key: str) -> str | None:
    """Why an archive, or the files of an unpacked one, must be rejected. None if it is good."""
    try:
        files = unpack(pack) if isinstance(pack, bytes) else pack
        manifest = json.loads(files["manifest.json"])
        names = check_files(files, manifest)
        need(
            pack is files or pack == build_archive(files, names, manifest),
            "the archive was changed",
        )
        size, root = check_head(files["head.json"].decode(), key.lower())
        journal = lines(files["journal.jsonl"])
        known = check_entries(journal, lines(files["audit.jsonl"]), manifest["mission"])
        check_proof(files, known, manifest["mission"]["id"], size, root)
        check_story(files, manifest, journal)
    except ValueError as error:
        return str(error)
    except (LookupError, TypeError, AttributeError, RecursionError, tarfile.TarError) as error:
        return f"something is missing or cannot be parsed ({error!r})"
    return None


def read(path: Path) -> bytes | Files:
    if not path.is_dir():
        return path.read_bytes()
    found = [
        file
        for file in path.rglob("*")
        if file.name != ".DS_Store" and (file.is_symlink() or not file.is_dir())
    ]
    if any(file.is_symlink() or not file.is_file() for file in found):
        raise OSError("the folder holds something that is not a plain file")
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in found}


def main() -> int:
    if len(sys.argv) != 3:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        why = problem(read(Path(sys.argv[1])), sys.argv[2])
    except OSError as error:
        why = str(error)
    print("VERIFIED" if why is None else f"FAILED: {why}")
    return 0 if why is None else 1


if __name__ == "__main__":
    sys.exit(main())
