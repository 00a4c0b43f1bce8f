"""What monitoring reads: /metrics, readiness, JSON logs and OTLP spans.

Prometheus's and OpenTelemetry's own Python packages do the reading.
"""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from tests.harness import ROOT, Gate, call, http_error, say, steps, team, wait_until
from tests.harness.namespace import PUBLIC, isolated

CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
TRACE = "0af7651916cd43dd8448eb211c80319c"


def scrape(engine):
    """{name: {label values: value}}, and the families."""
    from prometheus_client.parser import text_string_to_metric_families

    reply = engine.http.get("/metrics").raise_for_status()
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    figures = {}
    for family in text_string_to_metric_families(reply.text):
        assert family.documentation and family.type != "unknown"
        for sample in family.samples:
            series = figures.setdefault(sample.name.removeprefix("tadpole_"), {})
            assert tuple(sample.labels.values()) not in series
            series[tuple(sample.labels.values())] = sample.value
    return figures


class Collector(ThreadingHTTPServer):
    """Takes OTLP over HTTP. `answers` are (status, rejected spans), used up before plain 200s."""

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), Receiver)
        self.url = f"http://{host}:{self.server_port}"
        self.answers, self.posts, self.spans = [], [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def of(self, mission):
        """By name, once its first run has come."""

        def spans():
            mine = [one for one in self.spans if facts(one)["tadpole.mission.id"] == mission["id"]]
            return any(not one.parent_span_id for one in mine) and mine

        return wait_until(spans, "the mission's spans")


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        from google.protobuf import json_format
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, rejected = self.server.answers.pop(0) if self.server.answers else (200, 0)
        request = service.ExportTraceServiceRequest()
        answer = service.ExportTraceServiceResponse(partial_success={"rejected_spans": rejected})
        if self.headers["Content-Type"] == "application/json":
            # OTLP's one departure from protobuf's JSON: ids are hex.
            def as_base64(found):
                return f'{found[1]}"{base64.b64encode(bytes.fromhex(found[2])).decode()}"'

            json_format.Parse(re.sub(r'(Id":)"(\w+)"', as_base64, body.decode()), request)
            reply = json_format.MessageToJson(answer).encode()
        else:
            request.ParseFromString(body)
            request.DiscardUnknownFields()
            assert request.ByteSize() <= len(body) <= request.ByteSize() * 1.01
            reply = answer.SerializeToString()
        self.server.posts.append((self.path, self.headers, body, request))
        if status == 200:
            self.server.spans += request.resource_spans[0].scope_spans[0].spans
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


def facts(holder):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in holder.attributes}


def delegate(engine, provider):
    """Two runs, a failed model call and a failed tool. Each text has "secret" in it."""
    engine.create_agent("lead", skills=["spawn_subagent"])
    engine.create_agent("clerk", skills=["read_file"])

    def clerk(request):
        if (request.turn, request.attempt) == (0, 1):
            return http_error(503, "secret trouble")
        return steps(call("read_file", filename="secret.md"), say("secret reply ✓"))(request)

    asks = steps(call("spawn_subagent", agent_id="clerk", message="secret brief"))
    provider.script = team({"lead": asks, "clerk": clerk})
    return engine.complete("lead", "secret task", traceparent=f"00-{TRACE}-b7ad6b7169203331-01")


def test_metrics_readiness_and_logs(start_engine, provider):
    engine = start_engine(LOG_FORMAT="json", TADPOLE_LEASE_SECS=1)
    mission = delegate(engine, provider)
    odd = 'a "b" \\n'
    engine.put("/v1/infra/models/odd", {"name": odd, "provider_id": "scripted"})
    engine.create_agent("slow", model_id="odd", budget_usd=None)
    provider.script = say("Done.").after(gate := Gate())
    held = engine.send("slow")
    gate.wait_for()
    assert sum(scrape(engine)["worker_runs"].values()) == scrape(engine)["runs"]["running",] == 1
    gate.open()
    engine.wait(held, ["completed"])

    wait_until(lambda: ("scripted", odd) in scrape(engine).get("model_calls_total", {}), "a report")
    figures, model = scrape(engine), ("scripted", "scripted")
    assert figures["missions_ended"]["completed",] == 2
    assert (figures["model_calls_total"][model], figures["model_errors_total"][model]) == (5, 1)
    assert sum(figures["model_input_tokens_total"].values()) == provider.tally()[0]
    assert figures["model_cost_usd_total"][model] == mission["cost_usd"]
    assert figures["budget_spent_usd"]["cluster", "cl-command"] == mission["cost_usd"]
    assert figures["tool_failures_total"]["read_file",] == 1
    buckets = [
        n for labels, n in figures["model_call_seconds_bucket"].items() if labels[:2] == model
    ]
    assert buckets == sorted(buckets) and buckets[-2:] == [5, 5]
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert not [n for n in figures if f"`{re.sub('_(bucket|sum|count)$', '', n)}`" not in manual]

    with httpx.Client(base_url=engine.url, trust_env=False) as stranger:
        assert stranger.get("/metrics").status_code == 401
        assert stranger.get("/v1/engine/ready").json()["workers"] == 1
        assert stranger.get("/v1/engine/ready?workers=2").status_code == 503
        engine.freeze("redis")
        assert "keeper" in stranger.get("/v1/engine/ready").json()["detail"]
        figures = scrape(engine)
        assert figures["keeper_up"][()] == 0 and "model_calls_total" not in figures
        engine.thaw("redis")
        wait_until(lambda: stranger.get("/v1/engine/ready").is_success, "readiness")

    engine.kill("worker-1")
    wait_until(lambda: scrape(engine).get("workers_died_total", {}).get(()), "a death's count")
    lines = [json.loads(line) for line in engine.log.splitlines()]
    assert all(set(line) == {"time", "level", "service", "pid", "message"} for line in lines)
    assert any(line["level"] == "warn" and "worker-1" in line["message"] for line in lines)


def test_any_text_stays_one_line_of_json(new_engine):
    engine = new_engine({"LOG_FORMAT": "json"})
    done = engine.run(engine.programs / "tadpole-relay", env={"PORT": '"é\\\n\udcff'})

    assert 'PORT is ""é\\ \ufffd"' in json.loads(done.stderr)["message"]


def test_spans_follow_the_conventions_and_hold_no_text(start_engine, provider):
    with Collector() as collector:
        engine = start_engine(
            OTEL_EXPORTER_OTLP_ENDPOINT=collector.url,
            OTEL_EXPORTER_OTLP_HEADERS="Authorization=Basic%20abcdef==, x-team=frogs",
            OTEL_SERVICE_NAME="pond",
        )
        collector.answers = [(503, 0)]
        mission = delegate(engine, provider)
        spans = collector.of(mission)

        path, headers, _, request = collector.posts[-1]
        assert (path, headers["Authorization"], headers["x-team"]) == (
            "/v1/traces",
            "Basic abcdef==",
            "frogs",
        )
        assert facts(request.resource_spans[0].resource)["service.name"] == "pond"
        assert not any(b"secret" in body for _, _, body, _ in collector.posts)
        by_id = {span.span_id: span for span in spans}
        assert len(by_id) == len(spans) and {span.trace_id.hex() for span in spans} == {TRACE}
        tree = [
            (by_id[span.parent_span_id].name, span.name, facts(span).get("error.type"))
            for span in spans
            if span.parent_span_id
        ]
        assert tree == [
            ("invoke_agent lead", "chat scripted", None),
            ("invoke_agent clerk", "chat scripted", "503"),
            ("invoke_agent clerk", "chat scripted", None),
            ("invoke_agent clerk", "execute_tool read_file", "tool_error"),
            ("invoke_agent clerk", "chat scripted", None),
            ("invoke_agent lead", "invoke_agent clerk", None),
            ("invoke_agent lead", "execute_tool spawn_subagent", None),
            ("invoke_agent lead", "chat scripted", None),
        ]
        for span in spans:
            outer = by_id.get(span.parent_span_id, span)
            assert outer.start_time_unix_nano <= span.start_time_unix_nano
            assert span.start_time_unix_nano <= span.end_time_unix_nano <= outer.end_time_unix_nano
            assert (span.status.code == 2) == ("error.type" in facts(span))
        chats = [facts(span) for span in spans if span.kind == span.SPAN_KIND_CLIENT]
        assert (
            sum(chat.get("gen_ai.usage.input_tokens", 0) for chat in chats) == provider.tally()[0]
        )
        assert sum(chat["tadpole.cost_usd"] for chat in chats) == pytest.approx(mission["cost_usd"])
        assert {chat["gen_ai.provider.name"] for chat in chats} == {"scripted"}

        # What the collector refuses is counted, and not sent again.
        provider.script = say("Done.")
        for answer, dropped in (((200, 1), 1), ((400, 0), 3)):
            collector.answers = [answer]
            engine.complete("clerk")
            wait_until(lambda n=dropped: scrape(engine)["spans_dropped_total"][()] >= n, "drops")
        assert "HTTP 400" in engine.log

        # What it cannot take yet outlasts a restart, and a local one may have private work.
        collector.answers = [(503, 0)] * 100
        engine.post("/v1/clusters", {"id": "vault", "private": True})
        waiting = engine.complete("clerk", cluster_id="vault")
        wait_until(lambda: len(collector.answers) < 100, "a try")
        engine.stop()
        collector.answers = []
        engine.start()
        assert len(collector.of(waiting)) == 2


@isolated
def test_private_work_never_reaches_a_public_collector(start_engine, provider):
    with Collector(PUBLIC[0]) as collector:
        settings = {"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json", CONTENT: "true"}
        engine = start_engine(OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **settings)
        vault = engine.post("/v1/clusters", {"id": "vault", "private": True})["id"]
        engine.complete("3", "hidden in a cluster", cluster_id=vault)
        engine.put("/v1/oversight/settings", {"privacy_mode": True})
        engine.complete("3", "hidden by the mode")
        engine.put("/v1/oversight/settings", {"privacy_mode": False})
        engine.complete("3", "hidden in a cluster", cluster_id=vault)

        mission = delegate(engine, provider)
        spans = {span.name: span for span in collector.of(mission)}

        assert {facts(span)["tadpole.mission.id"] for span in collector.spans} == {mission["id"]}
        assert not any(b"hidden" in body for _, _, body, _ in collector.posts)
        clerk = facts(spans["invoke_agent clerk"])
        assert json.loads(clerk["gen_ai.output.messages"])[0]["parts"] == [
            {"type": "text", "content": "secret reply ✓"}
        ]
        assert "secret brief" in clerk["gen_ai.input.messages"]
        assert "secret.md" in facts(spans["execute_tool read_file"])["gen_ai.tool.call.arguments"]
        log = json.dumps(engine.get_all("/v1/oversight/security/egress"))
        assert "exporting spans" in log and "blocked" in log
