"""Where messages arrive, on loopback: a scripted Discord or webhook, and a real SMTP server."""

import contextlib
import email
import email.policy
import json
import ssl
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .engine import reserve_port
from .waiting import PATIENCE, wait_until

# This reaches a server on loopback, but the engine does not take it for a local address.
NOT_LOCAL = "0.0.0.0"


@dataclass
class Post:
    path: str
    headers: dict  # with lower-case names
    text: str

    @property
    def body(self):
        return json.loads(self.text)


class Hooks:
    """Answers 204, after the `replies`: each is (status, headers, body), or an Event to hang on."""

    def __init__(self):
        self.posts, self.replies = [], []
        hooks = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                text = self.rfile.read(int(self.headers["content-length"])).decode()
                reply = hooks.replies.pop(0) if hooks.replies else (204, {}, None)
                headers = {name.lower(): value for name, value in self.headers.items()}
                hooks.posts.append(Post(self.path, headers, text))
                if isinstance(reply, threading.Event):
                    reply.wait(PATIENCE)
                    return
                status, headers, body = reply
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode() if body else b"")

            def handle(self):
                with contextlib.suppress(ConnectionError):  # a worker may be killed as it posts
                    super().handle()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port

    def url(self, path="/hook", host="127.0.0.1"):
        return f"http://{host}:{self.port}{path}"

    def wait_for(self, count):
        wait_until(lambda: len(self.posts) >= count, f"{count} posts")
        return self.posts

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


class MailServer:
    """Takes any mail but to nobody@. Given a folder, it offers STARTTLS, self-signed."""

    USER, PASSWORD = "postmaster", "pässword-of-the-mail"

    def __init__(self, tls_folder=None):
        from aiosmtpd.controller import Controller

        self.mails, self.logins, self.refusals = [], [], []
        self._holder = reserve_port()
        self.port = self._holder.getsockname()[1]
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="mail.test",
            authenticator=self._log_in,
            auth_require_tls=False,
            tls_context=tls_folder and self._tls(tls_folder),
        )

    @staticmethod
    def _tls(folder):
        command = (
            "openssl req -x509 -newkey ed25519 -nodes -subj /CN=mail.test -keyout key -out crt"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "crt", folder / "key")
        return context

    def settings(self, host="127.0.0.1"):
        return {
            "SMTP_URL": f"smtp://{host}:{self.port}",
            "SMTP_USER": self.USER,
            "SMTP_PASSWORD": self.PASSWORD,
            "SMTP_FROM": "engine@tadpole.test",
        }

    def _log_in(self, server, session, envelope, mechanism, given):
        from aiosmtpd.smtp import AuthResult

        self.logins.append("encrypted" if session.ssl else "clear")
        right = (given.login.decode(), given.password.decode()) == (self.USER, self.PASSWORD)
        return AuthResult(success=right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 5.1.1 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.recipients, mail.raw = envelope.rcpt_tos, envelope.content
        self.mails.append(mail)
        return "250 OK"

    def wait_for(self, count):
        wait_until(lambda: len(self.mails) >= count, f"{count} mails")
        return self.mails

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()
        self._holder.close()
