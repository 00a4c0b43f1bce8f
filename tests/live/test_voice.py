"""Whisper, Silero and Piper, as "tadpole engines install voice" gives them. They are installed in
build/live-engines, or in TADPOLE_LIVE_ENGINES, and kept for the next run."""

import os
import random
import re
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from tests.harness import RELEASE_BIN, ROOT, Engine, Provider, say
from tests.harness.speech import RECORDINGS, as_wav, listening, speak, transcribe, wav

PATIENCE = 600
MOST_WORD_ERRORS = 0.15
TASK = "Please tell me in one short sentence why people keep milk in a cold place."
TEXTS = [
    "Ask the finance team to review the budget before the meeting on Monday.",
    "Write a short letter to our supplier, and thank them for the quick delivery.",
    "The report is ready. It shows that sales rose in spring and fell again in winter.",
    "Which customers have not paid yet, and how long have they been waiting for an answer?",
    "I could not find that file. Please check its name, or upload it again.",
]


@pytest.fixture(scope="session")
def installed():
    data = Path(os.environ.get("TADPOLE_LIVE_ENGINES") or ROOT / "build/live-engines")
    command = [RELEASE_BIN / "tadpole", "engines", "install", "voice", "--data", data]
    subprocess.run(command, check=True)
    return (data / "engines").resolve()


def equip(engine, installed):
    (engine.data / "engines").symlink_to(installed)
    engine.http.timeout = PATIENCE
    return engine


@pytest.fixture(scope="module")
def voiced(installed, tmp_path_factory):
    """Its chat model is scripted. Privacy mode is on, since none of this needs a cloud."""
    folder = tmp_path_factory.mktemp("voice")
    with Provider() as scripted, Engine(folder, {"PRIVACY_MODE": "true"}, RELEASE_BIN) as engine:
        yield equip(engine.start().connect(scripted), installed)


def words_of(text):
    return re.findall(r"[\w']+", text.lower())


def word_errors(said, heard):
    """The fewest words to add, drop or change."""
    row = list(range(len(words_of(heard)) + 1))
    for word in words_of(said):
        above, row = row, [row[0] + 1]
        for at, other in enumerate(words_of(heard)):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def error_rate(pairs):
    errors = sum(word_errors(*pair) for pair in pairs)
    words = sum(len(words_of(said)) for said, _ in pairs)
    print(f"word error rate: {errors / words:.1%} ({errors} of {words})", flush=True)
    return errors / words


def spoken(engine, text, **fields):
    """A WAV file, and the seconds from asking to the first audio."""
    began = time.monotonic()
    reply = engine.post("/v1/engine/speak", {"text": text, "to": "socket", **fields})
    with listening(engine, reply["socket"]) as speech:
        speech.until(lambda so_far: any(so_far.audio) or so_far.end, PATIENCE)
        waited = time.monotonic() - began
        assert speech.until(patience=PATIENCE).end["type"] == "speech:end", speech.end
    return as_wav(b"".join(speech.audio), speech.sentences[0]["sample_rate"]), waited


def heard(engine, recording, **query):
    began = time.monotonic()
    reply = transcribe(engine, recording, **query)
    assert reply.is_success, reply.text
    result = reply.json()
    print(f"{result['seconds']:.1f} s heard in {time.monotonic() - began:.1f} s: {result['text']}")
    return result["text"]


def round_trip(engine):
    task = heard(engine, spoken(engine, TASK)[0])
    agent = engine.create_agent("speaker", skills=[])  # with tools, a small model strays
    mission = engine.wait(engine.send(agent, task, mode="direct"), patience=PATIENCE)
    assert mission["status"] == "completed", mission["error"]
    answer, waited = spoken(engine, mission["result"], agent_id=agent)
    print(f"answer: {mission['result']}\nfirst audio: {waited:.2f} s")
    pairs = [(TASK, task), (mission["result"], heard(engine, answer))]
    assert error_rate(pairs) <= MOST_WORD_ERRORS


def test_a_spoken_task_gets_a_spoken_answer_from_a_real_model(live, installed):
    round_trip(equip(live, installed))


def test_a_spoken_task_gets_a_spoken_answer(voiced):
    voiced.provider.script = say("Cold slows the growth of bacteria. **Milk** then lasts longer.")
    round_trip(voiced)
    assert word_errors(TASK, voiced.get_all("/v1/missions")[0]["message"]) <= 2


def test_word_errors_and_time_to_first_audio(voiced):
    pairs, first, loaded, cached = [], [], [], []
    for voice in voiced.get("/v1/engine/voices")["speak"]["engines"][0]["voices"]:
        speak(voiced, f"Not {voice}.", voice=voice)
        recordings, waits = zip(*(spoken(voiced, text, voice=voice) for text in TEXTS), strict=True)
        loaded += waits
        cached += (spoken(voiced, text, voice=voice)[1] for text in TEXTS)
        pairs += zip(TEXTS, (heard(voiced, one, language="en") for one in recordings), strict=True)
        other = "en_US-john-medium" if "john" not in voice else "en_US-ljspeech-medium"
        first.append(spoken(voiced, TEXTS[len(first)] + "!", voice=other)[1])
    for name, waits in (("voice not loaded", first), ("loaded", loaded), ("cached", cached)):
        print(f"first audio, {name}: median {statistics.median(waits):.3f} s of {len(waits)}")
    assert error_rate(pairs) <= MOST_WORD_ERRORS


@pytest.mark.parametrize("name", sorted(file.name for file in RECORDINGS.glob("[!R]*")))
def test_every_format_is_heard(voiced, name):
    assert (
        "march invoices" in heard(voiced, (RECORDINGS / name).read_bytes(), language="en").lower()
    )


def test_a_long_recording_at_a_high_rate_is_heard_to_its_end(voiced, installed, tmp_path):
    text = " ".join([*TEXTS, TASK, *reversed(TEXTS)])
    source, target = tmp_path / "plain.wav", tmp_path / "studio.wav"
    source.write_bytes(spoken(voiced, text)[0])
    encode = [installed / "voice/python/bin/python", Path(__file__).with_name("encode.py")]
    subprocess.run([*encode, source, target, "pcm_s24le", "88200", "1"], check=True)
    assert error_rate([(text, heard(voiced, target.read_bytes()))]) <= MOST_WORD_ERRORS


def test_what_has_no_speech_or_is_damaged_is_refused(voiced):
    noise = random.Random(1).randbytes(96000)
    m4a = (RECORDINGS / "22050.m4a").read_bytes()
    for recording, code in [
        (as_wav(noise, 16000), "AUDIO-SILENT"),
        (wav(3), "AUDIO-SILENT"),
        (m4a[:200] + noise[:4000] + m4a[4200:], "AUDIO-UNREADABLE"),
    ]:
        assert transcribe(voiced, recording).json()["error_code"] == code
    assert "does not know" in transcribe(voiced, m4a, language="xx").json()["detail"]
