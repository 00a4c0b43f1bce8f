"""How the dashboard's files are served, and what other origins may do."""

from tests.harness import BIN

DESK = "https://desk.example:8443"
SETTINGS = {"ALLOWED_ORIGINS": f'{DESK}/, http://a.example; script-src *, http://b"$x, *'}


def policy(engine):
    header = engine.http.get("/").headers["content-security-policy"]
    return {part.split()[0]: part.split()[1:] for part in header.split(";")}


def test_chunks_are_kept_for_ever_and_the_rest_revalidated(shared):
    chunks = (BIN.parent / "share/tadpole/web/chunks").glob("*.js")
    largest = max(chunks, key=lambda path: path.stat().st_size)
    page, app, chunk = map(shared.http.get, ("/", "/app.js", f"/chunks/{largest.name}"))

    assert page.headers["cache-control"] == app.headers["cache-control"] == "no-cache"
    assert "immutable" in chunk.headers["cache-control"]
    assert app.headers["content-encoding"] == chunk.headers["content-encoding"] == "gzip"
    unchanged = shared.http.get("/app.js", headers={"If-None-Match": app.headers["etag"]})
    assert unchanged.status_code == 304
    assert "cache-control" not in shared.http.get("/chunks/gone.js").headers
    api = shared.http.get("/v1/agents").headers
    assert api["cache-control"] == "no-store" and "content-encoding" not in api


def test_the_csp_takes_only_plain_origins(shared):
    loopback = [
        f"{scheme}://{host}:*" for host in ("localhost", "127.0.0.1") for scheme in ("http", "ws")
    ]

    assert policy(shared) == {
        "default-src": ["'self'"],
        "connect-src": ["'self'", *loopback, DESK, "wss://desk.example:8443"],
        "img-src": ["'self'", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
    assert shared.log.count("of ALLOWED_ORIGINS") == 3


def test_a_long_list_of_origins_does_not_stop_the_start(new_engine):
    origins = [f"http://{number}" for number in range(1000)]
    engine = new_engine({"ALLOWED_ORIGINS": ",".join(origins)}).start()

    assert origins[0] in policy(engine)["connect-src"] and "of ALLOWED_ORIGINS" in engine.log


def test_a_listed_origin_can_read_every_kind_of_reply(shared):
    events = f"/v1/missions/{shared.complete('3')['id']}/events"
    file = "/v1/clusters/cl-command/files/a.txt"
    calls = [
        (200, "PUT", file, {"content": "a"}),
        (200, "GET", file, {}),
        (200, "GET", events, {}),
        (401, "POST", "/v1/auth/redeem", {"json": {"code": "wrong"}}),
        (413, "PUT", "/v1/agents/1", {"content": bytes(3 * 2**20)}),
    ]

    for origin, allowed in ((DESK, DESK), ("https://deskXexample:8443", None)):
        for status, method, path, options in calls:
            reply = shared.http.request(method, path, headers={"Origin": origin}, **options)
            assert reply.status_code == status
            assert reply.headers.get("access-control-allow-origin") == allowed
