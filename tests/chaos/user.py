"""A client that outlasts outages, as a careful person or script would."""

import copy
import threading
import time

import httpx

from tests.harness import GaveUp

# Seconds. Whatever takes longer, faults and all, is stuck.
PATIENCE = 240
STRAGGLER_SECS = 1

# Once set, every wait gives up, so that a run can be interrupted.
closing = threading.Event()


class Unanswered(Exception):
    """A request that is not safe to repeat got no answer, so it may or may not have been done."""


def until(condition, what):
    """As wait_until, but slow enough for dozens of threads to be at it."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        if waited > PATIENCE or closing.wait(min(0.05 + waited / 3, 1)):
            raise GaveUp(f"Gave up waiting for {what}")
    return value


class Insistent(httpx.HTTPTransport):
    """Repeats what is safe to repeat. Only a broken connection or a 503 counts as an outage."""

    def handle_request(self, request):
        request.read()
        is_safe = request.method != "POST" or "Idempotency-Key" in request.headers

        def answered():
            try:
                response = super(Insistent, self).handle_request(request)
                response.read()
            except httpx.TransportError as error:
                response, cause = None, repr(error)
            else:
                cause = response.content
            if response and response.status_code != 503:
                return response
            if not is_safe:
                raise Unanswered(cause)

        return until(answered, f"an answer to {request.method} {request.url.path}")


def patient(engine):
    """The engine as such a client sees it."""
    user = copy.copy(engine)
    user.http = httpx.Client(
        base_url=engine.url,
        headers=engine.http.headers,
        transport=Insistent(verify=False, limits=httpx.Limits(max_keepalive_connections=0)),
        trust_env=False,
        timeout=PATIENCE,
    )
    return user


def insist(act, done=lambda: None):
    """Returns what act() gives. After no answer it is tried again, unless done() finds it done."""

    def attempt():
        try:
            return [act()]
        except Unanswered:
            done()  # answers once the handlers do, which may then still be at the first try
            time.sleep(STRAGGLER_SECS)
            return (found := done()) and [found]

    return until(attempt, "a request to be answered")[0]


def remove(user, path):
    """A 404 may be the answer to a repeat."""
    reply = user.http.delete(path)
    assert reply.is_success or reply.status_code == 404, reply.text


def one(rows, **members):
    """The row with these members, or None. There must not be two."""
    found = [row for row in rows if members.items() <= row.items()]
    assert len(found) <= 1, found
    return found[0] if found else None
