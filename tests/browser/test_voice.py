"""The Voice page, driven from Chromium's fake microphone."""

import array
import io
import math
import statistics
import wave
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.harness import PATIENCE, Gate, say, wait_until
from tests.harness.live_voice import KEY, GeminiLive
from tests.harness.speech import SpeechCloud, as_wav, wav

from .conftest import FLAGS, NO_GPU, chromium_program
from .helpers import HOSTILE, check_accessibility, press, screenshot

PITCH = 440
SILENT_MP3 = b"\xff\xfb\x90\xc0".ljust(417, b"\0") * 40

# The flag that grants the microphone grants it to every page.
REFUSE = """() => {
    navigator.mediaDevices.getUserMedia = () =>
        Promise.reject(new DOMException("", "NotAllowedError"));
}"""

# Counts the seconds of sound that the page has queued, and the sources that it has cut short.
LISTEN = """window.sound = {seconds: 0, stopped: 0};
const {start, stop} = AudioBufferSourceNode.prototype;
Object.assign(AudioBufferSourceNode.prototype, {
    start(...given) { sound.seconds += this.buffer.duration; start.apply(this, given); },
    stop() { sound.stopped++; stop.call(this); },
});"""


def tone(seconds, rate):
    period = [round(9000 * math.sin(2 * math.pi * PITCH * at / rate)) for at in range(rate)]
    return array.array("h", period).tobytes() * seconds


def pitch_of(pcm):
    """Of some 16 kHz audio. A busy machine may leave gaps in it, so the usual period counts."""
    samples = array.array("h", pcm)
    rises = [at for at, pair in enumerate(pairwise(samples)) if pair[0] < 0 <= pair[1]]
    periods = [after - before for before, after in pairwise(rises)]
    return 16_000 / statistics.median(periods) if len(periods) > 100 else 0


@pytest.fixture(scope="module")
def browser(browser, tmp_path_factory):
    """Whenever its microphone is opened, it gives a second of sound and then silence."""
    path = tmp_path_factory.mktemp("microphone") / "said.wav"
    path.write_bytes(as_wav(bytes(48_000) + tone(1, 48_000), 48_000))
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    flags = [*FLAGS, *NO_GPU, *fake, f"--use-file-for-fake-audio-capture={path}%noloop"]
    chromium = browser.browser_type.launch(executable_path=chromium_program(), args=flags)
    yield chromium
    chromium.close()


@pytest.fixture
def page(open_page, shared):
    page = open_page(shared)
    page.add_init_script(LISTEN)
    return page


def state(page):
    return page.get_by_role("status", name="State")


def upload(page, name, content):
    page.get_by_label("Recording", exact=True).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def missions(engine):
    return engine.get("/v1/missions")["data"]


def test_a_spoken_task_runs_and_its_answer_is_heard_and_interrupted(page, shared):
    first, second = "The total is 4,200 euros" + ", and so on" * 20 + ".", "Two are overdue."
    shared.provider.script = say(f"{first} {second}")
    transcript = page.get_by_role("region", name="Transcript")

    with SpeechCloud() as cloud:
        page.goto("/#/voice")
        expect(page.get_by_role("main")).to_contain_text("tadpole engines install voice")
        expect(page.get_by_role("button", name="Start listening")).to_be_disabled()
        cloud.serve(shared, "openai")
        cloud.gate, cloud.gate_after = Gate(), 2
        page.get_by_label("Talk to").select_option("cluster/cl-chain-a")
        page.get_by_label("Speak with").select_option("openai")

        press(page, "Start listening")
        expect(transcript).to_contain_text(cloud.transcript)
        expect(transcript).to_contain_text(second)
        with wave.open(io.BytesIO(cloud.heard[0]["file"])) as recording:
            assert recording.getparams()[:3] == (1, 2, 16_000)
            assert pitch_of(recording.readframes(48_000)) == pytest.approx(PITCH, abs=12)
        (asked,) = missions(shared)
        lead = shared.get("/v1/clusters/cl-chain-a")["lead"]
        assert (asked["cluster_id"], asked["agent_id"]) == ("cl-chain-a", lead)

        # The first sentence plays while the second is still being made.
        wait_until(lambda: page.evaluate("sound.seconds") > len(first) / 10 - 0.01, "a sentence")
        expect(state(page)).to_have_text("Speaking")
        check_accessibility(page)
        screenshot(page, "voice")
        press(page, "Interrupt")
        expect(state(page)).to_have_text("Listening")
        assert page.evaluate("sound.stopped") > 0
        press(page, "Stop listening")
        cloud.gate.open()

        # The kill switch silences what the page has already been sent, and the microphone.
        queued = page.evaluate("sound.seconds")
        press(page, "Say it again")
        whole = queued + len(first + second) / 10 - 0.01
        wait_until(lambda: page.evaluate("sound.seconds") > whole, "the whole answer")
        press(page, "Start listening")
        expect(page.get_by_role("button", name="Stop listening")).to_be_visible()
        stopped = page.evaluate("sound.stopped")
        shared.post("/v1/engine/kill")
        expect(state(page)).to_have_text("Microphone off")
        assert page.evaluate("sound.stopped") > stopped

        for content, why in (
            (wav(1, loudness=0), "No speech was heard"),
            (SILENT_MP3, "No words were heard"),  # though the cloud makes some up
            (b"torn", "audio"),
        ):
            upload(page, "memo.wav", content)
            expect(page.get_by_role("alert")).to_contain_text(why)
        assert len(missions(shared)) == 1

        shared.provider.script = say("Ok.")
        cloud.transcript = "And for a prill?"
        page.get_by_label("Check before starting").check()
        upload(page, "memo.wav", wav(1))
        expect(page.get_by_label("Words to send")).to_have_value("And for a prill?")
        page.get_by_label("Words to send").fill("And for April?")
        press(page, "Send")
        expect(page.get_by_role("button", name="Say it again")).to_be_visible()
        expect(transcript).to_contain_text("Ok.")
        wait_until(lambda: cloud.spoken[-1]["input"] == "Ok.", "the second answer")
        expect(state(page)).to_have_text("Microphone off")
        followed = missions(shared)[0]
        assert followed["message"] == "And for April?"
        assert followed["conversation_id"] == asked["conversation_id"]
        cloud.check()

        page.evaluate(REFUSE)
        press(page, "Start listening")
        expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")


def test_a_live_session_is_heard_interrupted_and_starts_a_mission(page, shared):
    shared.provider.script = say("There are 12 invoices.")
    transcript = page.get_by_role("region", name="Transcript")
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))

    with GeminiLive() as gemini:
        gemini.register(shared)
        page.goto("/#/voice/voices")
        name = shared.get("/v1/agents/2")["name"]
        press(page, f"Change the voice of {name}")
        page.get_by_role("dialog").get_by_label("Engine").select_option("gemini-live")
        page.get_by_role("dialog").get_by_label("Voice", exact=True).fill("Puck")
        press(page, "Save voice")
        expect(page.get_by_role("row", name=name)).to_contain_text("Puck")
        page.get_by_role("link", name="Talk", exact=True).click()
        page.get_by_label("Talk to").select_option("agent/2")
        press(page, "Start session")
        expect(state(page)).to_have_text("Listening")
        line = gemini.accept()
        assert "Puck" in str(line.setup["generationConfig"])
        press(page, "Mute")
        assert line.next() == {"realtimeInput": {"audioStreamEnd": True}}
        line.audio = b""
        press(page, "Unmute")
        assert wait_until(lambda: pitch_of(line.audio), "the tone") == pytest.approx(PITCH, abs=12)

        line.content(inputTranscription={"text": "Count the invoices."})
        line.ask_for("Count the March invoices.", "call-1")
        expect(transcript).to_contain_text("There are 12 invoices.")
        assert "There are 12 invoices." in str(line.next()["toolResponse"])

        line.speak(tone(30, 24_000)[:900_000], HOSTILE)
        expect(state(page)).to_have_text("Speaking")
        expect(transcript).to_contain_text(HOSTILE)
        assert page.evaluate("sound.seconds") == pytest.approx(900_000 / 48_000)
        line.content(interrupted=True)
        line.complete(1000, 500)
        expect(state(page)).to_have_text("Listening")
        expect(transcript).to_contain_text("(interrupted)")
        assert page.evaluate("sound.stopped") > 0
        check_accessibility(page)

        shared.put("/v1/oversight/settings", {"privacy_mode": True})
        expect(page.get_by_role("alert")).to_contain_text("Privacy mode came on")
        shared.put("/v1/oversight/settings", {"privacy_mode": False})
        expect(state(page)).to_have_text("Microphone off")
        assert line.closed.wait(PATIENCE)
        assert frames and KEY not in str(frames) + page.content()
