"""/v1/engine/transcribe and /speak, with a scripted cloud and stand-ins for the local engines.
tests/live/test_voice.py has the real ones."""

import io
import itertools
import json
import random
import shutil
import tarfile
import wave
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosedOK, InvalidStatus

from tests.harness import Gate, wait_until
from tests.harness.people import with_token
from tests.harness.speech import (
    KEY,
    RECORDINGS,
    SpeechCloud,
    as_wav,
    audio_of,
    install_stand_ins,
    listening,
    speak,
    transcribe,
    wav,
)

SETTINGS = {"TADPOLE_LEASE_SECS": 3, "MAX_CLUSTERS": 50}
SPEAK = "/v1/engine/speak"
INSTALL = "tadpole engines install voice"
USD_A_SECOND, USD_A_CHARACTER = 100e-6, 15e-6
THREE = ["First of all.", "Then the second.", "And the last."]

numbers = itertools.count()


@pytest.fixture(scope="module")
def module_cloud(module_engine):
    with SpeechCloud() as scripted:
        yield scripted.serve(module_engine, "openai", "groq")


@pytest.fixture
def cloud(module_cloud):
    module_cloud.reset()
    yield module_cloud
    module_cloud.check()


@pytest.fixture
def local(shared):
    install_stand_ins(shared)
    yield shared
    shutil.rmtree(shared.data / "engines")


@pytest.fixture
def payers(shared):
    """A new agent and cluster, so nothing is cached or spent."""
    agent = shared.create_agent(f"speaker-{next(numbers)}")
    return {"agent_id": agent, "cluster_id": new_cluster(shared)}


def new_cluster(engine, **fields):
    name = f"room-{next(numbers)}"
    engine.post("/v1/clusters", {"id": name, "name": name, **fields})
    return name


def spent(engine, payers):
    by_agent = engine.get(f"/v1/agents/{payers['agent_id']}")["costUsd"]
    return pytest.approx(by_agent, abs=1e-9)


def refusal(reply):
    assert reply.headers["Content-Type"] == "application/problem+json"
    return reply.status_code, reply.json()["error_code"]


def egress(engine, kind):
    entries = engine.get_all("/v1/oversight/security/egress")
    return [entry for entry in entries if entry["kind"] == kind]


def start_speech(engine, payers, sentences=THREE):
    wanted = {"text": " ".join(sentences), "engine": "openai", "to": "socket", **payers}
    return engine.post(SPEAK, wanted)["socket"]


def test_with_no_engine_it_says_what_to_install(shared):
    voices = shared.get("/v1/engine/voices")
    assert (voices["install"], voices["speak"]["default"]) == (INSTALL, "browser")
    assert INSTALL in voices["transcribe"]["engines"][0]["problem"]
    assert shared.post(SPEAK, {"text": "Hello."})["status"] == "browser_fallback"
    for reply in (
        transcribe(shared, wav(1), engine="whisper"),
        shared.http.post(SPEAK, json={"text": "Hello.", "engine": "piper"}),
    ):
        assert refusal(reply) == (501, "ENGINE-MISSING") and INSTALL in reply.json()["detail"]


def test_every_format_reaches_the_cloud_whole_and_is_billed_by_its_length(shared, cloud, payers):
    files = [file for file in RECORDINGS.iterdir() if file.suffix != ".md"]
    logged = len(egress(shared, "egress"))
    for file in files:
        cloud.details = {"duration": 1.9}
        reply = transcribe(shared, file.read_bytes(), engine="openai", **payers).json()
        assert (reply["text"], reply["seconds"]) == (cloud.transcript, 1.9), file.name
        sent = cloud.heard[-1]
        assert (sent["file"], sent["name"]) == (file.read_bytes(), f"speech{file.suffix}")
        assert reply["cost_usd"] == pytest.approx(-(-reply["seconds"] // 1) * USD_A_SECOND)
    assert len(egress(shared, "egress")) - logged == len(files) == 8

    # Larger than other requests may be, and than one message to a worker.
    cloud.details = {}
    large = as_wav(random.Random(1).randbytes(2_304_000), 96000)
    reply = transcribe(shared, large, language="de-CH", **payers).json()
    assert (reply["engine"], reply["seconds"]) == ("groq", 12)
    sent = cloud.heard[-1]
    assert (sent["model"], sent["language"]) == (b"whisper-large-v3-turbo", b"de")
    assert sent["file"] == large


def test_a_provider_names_the_model_that_hears(shared, cloud, payers):
    path = "/v1/infra/providers/groq"
    stored = shared.get(path)
    shared.put(path, stored | {"audio_model": "whisper-large-v3"})
    transcribe(shared, wav(1), **payers)
    transcribe(shared, wav(1), model="whisper-large-v3-turbo", **payers)
    shared.put(path, stored)

    assert [sent["model"] for sent in cloud.heard] == [
        b"whisper-large-v3",
        b"whisper-large-v3-turbo",
    ]


def test_bad_recordings_are_named_and_go_nowhere(shared, cloud):
    missions = shared.get("/v1/missions")["total"]
    m4a, mp3, webm = (
        (RECORDINGS / name).read_bytes() for name in ("22050.m4a", "8000.mp3", "browser.webm")
    )
    spoilt = webm[:3000] + random.Random(1).randbytes(900) + webm[3900:]
    for recording, status, code, words in [
        (b"", 422, "AUDIO-UNREADABLE", "is empty"),
        (b"Dear Sir,\n" * 99, 422, "AUDIO-UNREADABLE", "WAV, WebM, MP3, M4A"),
        (m4a[:2000], 422, "AUDIO-UNREADABLE", "cut short"),
        (mp3[:4000], 422, "AUDIO-UNREADABLE", "cut short"),
        (wav(2)[:9000], 422, "AUDIO-UNREADABLE", "cut short"),
        (spoilt, 422, "AUDIO-UNREADABLE", "damaged"),
        (wav(2, loudness=5), 422, "AUDIO-SILENT", "microphone"),
        (wav(302, rate=400), 413, "AUDIO-TOO-LONG", "lasts 5:02"),
    ]:
        reply = transcribe(shared, recording)
        assert refusal(reply) == (status, code) and words in reply.json()["detail"]
    assert transcribe(shared, wav(1), language="english\n").status_code == 422
    assert transcribe(shared, wav(1), agent_id="nobody").status_code == 404
    assert shared.http.post("/v1/engine/transcribe", content=wav(1)).status_code == 415
    assert not cloud.heard

    assert transcribe(shared, webm[:-150]).is_success  # as a recorder that was stopped leaves it
    cloud.details = {"segments": [{"no_speech_prob": 0.94}, {"no_speech_prob": 0.02}]}
    assert transcribe(shared, m4a).is_success
    cloud.details["segments"].pop()
    assert refusal(transcribe(shared, m4a)) == (422, "AUDIO-SILENT")
    cloud.transcript = " "
    assert refusal(transcribe(shared, wav(1))) == (422, "AUDIO-SILENT")
    assert shared.get("/v1/missions")["total"] == missions


def test_a_refusal_costs_nothing_and_shows_no_key(shared, cloud, payers):
    cloud.refusal = (401, f"Incorrect API key provided: {KEY}")
    heard = transcribe(shared, wav(1), **payers)
    assert refusal(heard) == (401, "PROVIDER-REFUSED")
    _, speech = speak(shared, "Hello.", engine="openai", **payers)
    assert speech.end["error_code"] == "PROVIDER-REFUSED"
    assert KEY not in heard.text + speech.end["detail"]
    cloud.refusal = (200, "Sign in to the proxy.")
    assert speak(shared, "Hello.", engine="openai")[1].end["error_code"] == "PROVIDER-PROTOCOL"
    cloud.refusal = (400, "Invalid file format.")
    assert refusal(transcribe(shared, wav(1), **payers)) == (422, "AUDIO-UNREADABLE")
    assert spent(shared, payers) == 0


def test_speech_streams_by_the_sentence_and_repeats_are_free(shared, cloud, payers):
    cloud.gate, cloud.gate_after = Gate(), 1
    with listening(shared, start_speech(shared, payers)) as speech:
        speech.until(lambda so_far: so_far.audio == [audio_of(THREE[0])])
        cloud.gate.open()
        assert speech.until().end["type"] == "speech:end"
        with pytest.raises(ConnectionClosedOK):
            speech.socket.recv()
    assert [(one["text"], one["sample_rate"]) for one in speech.sentences] == [
        (text, 24000) for text in THREE
    ]
    assert speech.audio == [audio_of(text) for text in THREE]
    paid = len("".join(THREE)) * USD_A_CHARACTER
    assert spent(shared, payers) == paid

    reply, again = speak(shared, "\n".join(THREE), engine="openai", **payers)
    assert (reply["status"], again.audio) == ("cached", speech.audio)
    assert (len(cloud.spoken), spent(shared, payers)) == (3, paid)

    # Longer than the relay lets a reader fall behind.
    long = "So " + "very " * 55 + "long."
    assert speak(shared, f"{THREE[0]} {long}", engine="openai", **payers)[1].audio[1] == audio_of(
        long
    )
    assert len(cloud.spoken) == 4
    elsewhere = payers | {"cluster_id": new_cluster(shared)}
    assert speak(shared, THREE[0], engine="openai", **elsewhere)[0]["status"] == "streaming"


def test_only_the_asker_hears_it(shared, cloud, payers):
    asker, other = with_token(shared, "operator"), with_token(shared, "admin")
    with pytest.raises(InvalidStatus, match="404"), listening(other, start_speech(asker, payers)):
        pass
    with listening(asker, "/v1/engine/ws") as own, listening(other, "/v1/engine/ws") as theirs:
        for caller, speech, text in ((asker, own, "Mine alone."), (other, theirs, "Theirs.")):
            speech.socket.recv()
            caller.post(SPEAK, {"text": text, "engine": "openai", "to": "events"})
            assert speech.until().audio == [audio_of(text)]
    limited = with_token(shared, "operator", [new_cluster(shared)])
    wanted = {"text": "Hello.", "engine": "openai"}
    assert limited.http.post(SPEAK, json=wanted | {"cluster_id": "cl-command"}).status_code == 403
    assert limited.http.post(SPEAK, json=wanted | {"agent_id": "1"}).status_code == 404
    assert limited.http.post(SPEAK, json=wanted).status_code == 200


def test_hanging_up_stops_the_speech(shared, cloud, payers):
    cloud.gate, cloud.gate_after = Gate(), 1
    with listening(shared, start_speech(shared, payers)):
        cloud.gate.wait_for(1)
    cloud.gate.wait_for(0)
    sent = len(THREE[0] + THREE[1]) * USD_A_CHARACTER
    wait_until(lambda: spent(shared, payers) == sent, "the charge for what was sent")
    assert len(cloud.spoken) == 2


def test_a_speech_outlives_its_worker(shared, cloud, payers):
    cloud.gate, cloud.gate_after = Gate(), 1
    with listening(shared, start_speech(shared, payers)) as speech:
        cloud.gate.wait_for(1)
        gate, cloud.gate = cloud.gate, None
        for name in [name for name in shared.pids() if name.startswith("worker")]:
            shared.kill(name)
        assert speech.until().audio == [audio_of(text) for text in THREE]
    gate.wait_for(0)
    assert [one["input"] for one in cloud.spoken] == [THREE[0], THREE[1], THREE[1], THREE[2]]


def test_the_reply_can_be_the_audio(shared, cloud, payers):
    reply = shared.http.post(SPEAK, json={"text": " ".join(THREE), "engine": "openai", **payers})
    assert reply.headers["Content-Type"] == "audio/mpeg"
    assert reply.content == b"".join(map(audio_of, THREE))
    assert {(one["model"], one["response_format"]) for one in cloud.spoken} == {("tts-1", "mp3")}
    cloud.refusal = (429, "Rate limit reached.")
    failed = shared.http.post(SPEAK, json={"text": "Another.", "engine": "openai"})
    assert refusal(failed) == (429, "PROVIDER-QUOTA")
    for text, words in (("*** --", "no words"), ("é" * 4097, "4097 characters")):
        reply = shared.http.post(SPEAK, json={"text": text, "engine": "openai"})
        assert reply.status_code == 422 and words in reply.json()["detail"]


def test_budgets_bind(shared, cloud, payers):
    shared.put(f"/v1/agents/{payers['agent_id']}", {"budget_usd": 5 * USD_A_SECOND})
    wanted = {"engine": "openai", **payers}
    assert refusal(transcribe(shared, wav(6), **wanted)) == (402, "BUDGET-EXHAUSTED")
    assert shared.http.post(SPEAK, json={"text": "Word " * 9, **wanted}).status_code == 402
    assert "no known price" in transcribe(shared, wav(1), model="new", **wanted).text
    poor = {"engine": "openai", "cluster_id": new_cluster(shared, budget_usd=USD_A_SECOND)}
    assert "Cluster room" in transcribe(shared, wav(2), **poor).json()["detail"]
    assert not cloud.heard + cloud.spoken

    # What one request holds, another cannot spend.
    cloud.gate = Gate()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(transcribe, shared, wav(3), **wanted)
        cloud.gate.wait_for(1)
        assert transcribe(shared, wav(3), **wanted).status_code == 402
        cloud.gate.open()
        assert first.result().is_success
    assert spent(shared, payers) == 3 * USD_A_SECOND


def limited(engine, **limits):
    """A new model of OpenAI's, so nothing is counted yet."""
    name = f"whisper-{next(numbers)}"
    engine.add_model(name, provider_id="openai", **limits)
    return {"engine": "openai", "model": name}


def test_a_days_requests_bind(shared, cloud, payers):
    wanted = limited(shared, rpd=1) | payers
    assert transcribe(shared, wav(1), **wanted).is_success
    reply = transcribe(shared, wav(1), **wanted)
    assert refusal(reply) == (429, "PROVIDER-QUOTA") and "1 request a day" in reply.text

    _, speech = speak(shared, " ".join(THREE), **limited(shared, rpd=2), **payers)
    assert "2 requests a day" in json.dumps(speech.end)
    assert (len(cloud.heard), len(cloud.spoken)) == (1, 2)


def test_a_sentence_waits_for_room_in_the_minute(shared, cloud, payers):
    wanted = limited(shared, rpm=1) | payers
    reply = shared.post(SPEAK, {"text": " ".join(THREE), "to": "socket", **wanted})

    with listening(shared, reply["socket"]) as speech:
        speech.until(lambda speech: speech.sentences)
        assert transcribe(shared, wav(1), engine="groq").is_success  # the keeper has moved on
        assert len(cloud.spoken) == 1
        shared.add_model(wanted["model"], provider_id="openai", rpm=3)
        speech.until()

    assert [asked["input"] for asked in cloud.spoken] == THREE
    assert speech.audio == [audio_of(text) for text in THREE]


def test_a_recording_waits_for_its_turn(shared, cloud):
    wanted, cloud.gate = limited(shared, concurrency=1), Gate()

    with ThreadPoolExecutor() as pool:
        replies = [pool.submit(transcribe, shared, wav(1), **wanted) for _ in range(2)]
        cloud.gate.wait_for(1)
        other = pool.submit(transcribe, shared, wav(1), engine="groq")
        cloud.gate.wait_for(2)  # which is as many as the engine hears at once
        assert [form["model"].decode() for form in cloud.heard].count(wanted["model"]) == 1
        cloud.gate.open()

    assert all(reply.result().is_success for reply in [*replies, other])


def forged_m4a():
    """Its header gives a tenth of its length."""
    whole = bytearray((RECORDINGS / "22050.m4a").read_bytes())
    at = whole.index(b"mdhd") + 20
    whole[at : at + 4] = (2205).to_bytes(4, "big")
    return bytes(whole)


def test_a_forged_header_neither_passes_a_budget_nor_lowers_a_bill(shared, cloud, payers):
    agent, wanted = f"/v1/agents/{payers['agent_id']}", {"engine": "openai", **payers}
    shared.put(agent, {"budget_usd": 2 * USD_A_SECOND})
    plain = wav(6)
    for recording in (
        plain[:28] + (10**9).to_bytes(4, "little") + plain[32:],  # bytes in a second
        plain[:40] + (3200).to_bytes(4, "little") + plain[44:],  # bytes in all
        forged_m4a(),
    ):
        reply = transcribe(shared, recording, **wanted)
        assert refusal(reply) == (402, "BUDGET-EXHAUSTED")
    assert "the file's size" in reply.json()["detail"] and not cloud.heard

    shared.put(agent, {"budget_usd": 1})
    for details, seconds in (({"duration": 1.9}, 2), ({}, 9), ({"usage": {"seconds": 40}}, 40)):
        cloud.details = details
        cost = transcribe(shared, forged_m4a(), **wanted).json()["cost_usd"]
        assert cost == pytest.approx(seconds * USD_A_SECOND)
    cloud.details = {"duration": 400}
    assert refusal(transcribe(shared, forged_m4a(), **wanted)) == (413, "AUDIO-TOO-LONG")
    assert spent(shared, payers) == 451 * USD_A_SECOND


def test_a_header_is_believed_only_if_the_decoder_checks_it(local, cloud, payers):
    local.put(f"/v1/agents/{payers['agent_id']}", {"budget_usd": 4 * USD_A_SECOND})
    wanted = {"engine": "openai", **payers}
    reply = transcribe(local, forged_m4a() + b"FAULT=crash", **wanted)
    assert "no decoder" in reply.json()["detail"] and not cloud.heard
    assert transcribe(local, forged_m4a(), **wanted).is_success
    assert transcribe(local, wav(1) + b"FAULT=crash", **wanted).is_success


def test_the_kill_switch_breaks_off_hearing_and_speaking(shared, cloud, payers):
    cloud.gate = Gate()
    with ThreadPoolExecutor() as pool, listening(shared, start_speech(shared, payers)) as speech:
        hearing = pool.submit(transcribe, shared, wav(3), engine="openai", **payers)
        cloud.gate.wait_for(2)
        shared.post("/v1/engine/kill")
        cloud.gate.wait_for(0)
        assert "kill switch" in speech.until().end["detail"]
        assert "kill switch" in hearing.result().json()["detail"]
    held = len(THREE[0]) * USD_A_CHARACTER + 4 * USD_A_SECOND
    wait_until(lambda: spent(shared, payers) == held, "the charge for what was sent")
    assert (len(cloud.spoken), len(cloud.heard)) == (1, 1)


@pytest.mark.parametrize("whole_engine", [True, False])
def test_privacy_breaks_off_and_blocks_the_cloud(shared, cloud, payers, whole_engine):
    path, name = f"/v1/clusters/{payers['cluster_id']}", "private"
    if whole_engine:
        path, name = "/v1/oversight/settings", "privacy_mode"
    blocked = len(egress(shared, "egress_blocked"))
    cloud.gate = Gate()
    try:
        with listening(shared, start_speech(shared, payers)) as speech:
            cloud.gate.wait_for(1)
            shared.put(path, {name: True})
            cloud.gate.wait_for(0)
            assert speech.until().end["error_code"] == "PRIVACY-BLOCKED"
        for reply in (
            transcribe(shared, wav(1), engine="groq", **payers),
            shared.http.post(SPEAK, json={"text": "Hello.", "engine": "openai", **payers}),
        ):
            assert refusal(reply) == (403, "PRIVACY-BLOCKED")
        assert shared.get("/v1/engine/voices", **payers)["transcribe"]["default"] is None
    finally:
        shared.put(path, {name: False})
    assert (len(cloud.spoken), cloud.heard) == (1, [])
    assert len(egress(shared, "egress_blocked")) - blocked == 3


def test_whisper_is_confined_and_screens_what_a_cloud_gets(local, cloud):
    private = new_cluster(local, private=True)
    reply = transcribe(local, wav(20), cluster_id=private).json()
    assert (reply["engine"], reply["seconds"], reply["cost_usd"]) == ("whisper", 1.5, 0)
    confined = {"key": False, "writes": False, "networks": ["lo"]}
    assert json.loads(reply["text"]) == {"bytes": len(wav(20)), "language": ["auto"], **confined}

    for engine, fault, code in [
        ("whisper", b"long", "AUDIO-TOO-LONG"),
        ("groq", b"long", "AUDIO-UNREADABLE"),
        ("groq", b"silent", "AUDIO-SILENT"),
    ]:
        assert refusal(transcribe(local, wav(1) + b"FAULT=" + fault, engine=engine))[1] == code
    assert not cloud.heard


def test_agents_have_their_own_voices_and_piper_stays_loaded(local, cloud, payers):
    def said(text, **fields):
        return [json.loads(audio) for audio in speak(local, text, **fields)[1].audio]

    agent = f"/v1/agents/{payers['agent_id']}"
    local.put(agent, {"voice_id": "bob"})
    assert said("One. Two.", **payers) == [["bob.onnx", 1, "One."], ["bob.onnx", 2, "Two."]]
    assert said("Three.", **payers) == [["bob.onnx", 3, "Three."]]
    unset = [local.create_agent(f"speaker-{next(numbers)}") for _ in range(2)]
    assert {speak(local, "Two.", agent_id=one)[0]["voice"] for one in unset} == {"ann", "bob"}

    reply = local.http.post(SPEAK, json={"text": "One. Two.", "to": "reply", **payers})
    with wave.open(io.BytesIO(reply.content)) as file:
        assert (file.getframerate(), file.getnframes(), len(reply.content)) == (22050, 200, 444)
    unknown = local.http.post(SPEAK, json={"text": "One.", "voice": "eve"})
    assert unknown.status_code == 422 and "ann, bob" in unknown.json()["detail"]
    _, speech = speak(local, "One. Now crash.", **payers)
    assert len(speech.audio) == 1 and "no such phoneme" in speech.end["detail"]

    local.put(agent, {"voice_engine": "openai", "voice_id": "marin"})
    speak(local, "Four.", **payers)
    assert [one["voice"] for one in cloud.spoken] == ["marin"]


def test_erasing_a_mission_leaves_no_speech_and_backups_no_engine(local, cloud, payers):
    secret = "Zanzibar quokka."
    mission = local.complete("2")["id"]
    cloud.transcript = secret
    assert transcribe(local, wav(1) + secret.encode(), engine="groq").is_success
    speak(local, secret, engine="openai", **payers)

    def holders():
        return [f.name for f in local.data.glob("tadpole.db*") if b"quokka" in f.read_bytes()]

    assert holders()
    local.request("DELETE", f"/v1/missions/{mission}")
    wait_until(lambda: not holders(), "the scrub")
    assert speak(local, secret, engine="openai", **payers)[0]["status"] == "streaming"

    archive = local.folder / "backup.tar.gz"
    assert local.cli("backup", str(archive)).returncode == 0
    with tarfile.open(archive) as backup:
        assert not [name for name in backup.getnames() if "engines" in name]


def test_a_speech_that_an_erasure_cuts_short_does_not_pass_for_whole(shared, cloud, payers):
    mission = shared.complete("2")["id"]
    cloud.gate, cloud.gate_after = Gate(), 1
    asked = {"text": " ".join(THREE), "engine": "openai", "to": "socket", **payers}

    with listening(shared, shared.post(SPEAK, asked)["socket"]) as speech:
        speech.until(lambda heard: heard.audio == [audio_of(THREE[0])])
        shared.request("DELETE", f"/v1/missions/{mission}")
        end = speech.until().end

    assert (end["type"], end.get("error_code")) == ("speech:error", "CANCELLED")


def test_the_installer_names_what_is_wrong(local):
    for words, said in [
        (["chess"], 'no engine "chess"'),
        (["voice", "--voice", "eve"], '"eve" is neither'),
        (["voice", "--voice", "en_US-john-medium"], "Cannot download http://127.0.0.1"),
    ]:
        ended = local.cli("engines", "install", *words)
        assert ended.returncode == 1 and said in ended.stderr
    assert local.get("/v1/engine/voices")["speak"]["engines"][0]["voices"] == ["ann", "bob"]


def test_a_refusal_has_its_own_status_line(shared):
    reply = shared.http.post("/v1/engine/transcribe", files={"file": ("empty.wav", b"")})

    assert reply.is_client_error and reply.reason_phrase == reply.json()["title"]
