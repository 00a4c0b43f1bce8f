"""A web server on a loopback address, with canned pages."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Visit(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # so a client could keep its connection

    def do_GET(self):
        self.server.visits.append((self.path, self.headers))
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= "Content-Length" in headers  # a reply that breaks off

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), Visit)
        self.url = f"http://{host}:{self.server_port}"
        self.pages = {}
        self.visits = []  # (target, headers)
        self.connections = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        """A client may hang up on a page that it does not want."""

    def serve(self, path, body="", media="text/html", status=200, **headers):
        """`body` is bytes, text or JSON. Returns the page's address."""
        if isinstance(body, dict):
            body, media = json.dumps(body), "application/json"
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if media:
            headers["Content-Type"] = media
        self.pages[path] = (status, headers, body if isinstance(body, bytes) else body.encode())
        return self.url + path

    def redirect(self, path, to):
        return self.serve(path, status=302, Location=to)
