"""One turn's results may together be larger than any message to the keeper."""

from tests.harness import Engine, Provider, call, calls, say, steps
from tests.harness.engine import RELEASE_BIN

PHOTO = b"\x89PNG\r\n\x1a\n" + bytes(3_700_000)
NAMES = [f"photo-{number}.png" for number in range(32)]


def test_a_turn_that_reads_many_photos_ends(tmp_path):
    with Provider() as provider, Engine(tmp_path, programs=RELEASE_BIN) as engine:
        engine.start().connect(provider, capabilities={"supports_vision": False})
        engine.create_agent("viewer", skills=["read_file"])
        photo = engine.workspace() / "photo.png"
        photo.write_bytes(PHOTO)
        for name in NAMES:
            photo.with_name(name).hardlink_to(photo)
        reads = (call("read_file", filename=name) for name in NAMES)
        provider.script = steps(calls(*reads), say("Seen."))

        engine.wait(engine.send("viewer", "Look at them."), ["completed"], patience=300)

        results = provider.requests[-1].results
        assert [result.split()[0] for result in results] == NAMES
