"""A seeded series of things going wrong."""

import signal
import subprocess
import time
from collections import Counter

from tests.harness import wait_until

WORKERS = ("worker-1", "worker-2", "worker-3")
SERVERS = ("keeper", "redis", "fcgi", "relay", "nginx")
LEASE_SECS = 2


class Faults:
    """Deals from a shuffled deck, so that even a short run meets every kind."""

    def __init__(self, engine, random):
        self.engine, self.random = engine, random
        self.injected = Counter()
        self._deck = []
        self._thaw_at = {}

    def full_deck(self):
        return [
            *((self.kill, name) for name in (*WORKERS, *WORKERS, *SERVERS, "keeper")),
            *((self.freeze_briefly, name) for name in self.random.sample(WORKERS + SERVERS, 2)),
            (self.freeze_past_the_lease, self.random.choice(WORKERS)),
            (self.freeze_past_the_lease, self.random.choice(WORKERS)),
            (self.freeze_past_the_lease, self.random.choice(("keeper", "redis", "fcgi"))),
            (self.kill_all, "everything"),
            (self.flush, "redis"),
            (self.restart, "redis"),
        ]

    def inject(self):
        if not self._deck:
            self._deck = self.full_deck()
            self.random.shuffle(self._deck)
        fault, name = self._deck.pop()
        label = fault(name)
        self.injected[label, "worker" if name in WORKERS else name] += 1

    def pause(self, seconds):
        until = time.monotonic() + seconds
        while (now := time.monotonic()) < until:
            for name in [name for name, at in self._thaw_at.items() if at <= now]:
                self._thaw(name)
            time.sleep(0.01)

    @property
    def is_freezing(self):
        return bool(self._thaw_at)

    def see_out(self):
        while self.is_freezing:
            self.pause(0.05)

    def kill(self, name):
        self._thaw_at.pop(name, None)
        self.engine.kill(name)
        return "kill -9"

    def kill_all(self, _):
        self._thaw_at.clear()
        self.engine.kill_all()
        self.engine.start()
        return "kill -9"

    def freeze_briefly(self, name):
        self._freeze(name, self.random.uniform(0.05, 0.9) * LEASE_SECS)
        return "freeze, shorter than the lease"

    def freeze_past_the_lease(self, name):
        self._freeze(name, self.random.uniform(1.1, 2) * LEASE_SECS)
        return "freeze, longer than the lease"

    def flush(self, name):
        def flushed():
            try:
                return self.engine.redis("FLUSHALL") == "OK"
            except subprocess.CalledProcessError:  # it has only just been started again
                return False

        self._wait_for_thaw(name)
        wait_until(flushed, "Redis to be wiped")
        return "FLUSHALL"

    def restart(self, name):
        self._wait_for_thaw(name)
        self.engine.kill(name, signal.SIGTERM)
        return "restart"

    def _freeze(self, name, seconds):
        self.engine.freeze(name)
        self._thaw_at[name] = max(time.monotonic() + seconds, self._thaw_at.get(name, 0))

    def _thaw(self, name):
        del self._thaw_at[name]
        self.engine.thaw(name)

    def _wait_for_thaw(self, name):
        while name in self._thaw_at:
            self.pause(0.05)
