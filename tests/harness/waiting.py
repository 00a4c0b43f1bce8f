"""Waiting on conditions."""

import time

# Seconds. Only a test that is about to fail waits this long.
PATIENCE = 30


class GaveUp(AssertionError):
    """A condition did not come true in time."""


def wait_until(condition, what, patience=PATIENCE):
    """Returns the first true value of condition(). `what` completes "Gave up waiting for"."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        if waited > patience:
            raise GaveUp(f"Gave up waiting for {what} after {patience} s")
        time.sleep(min(0.005 + waited / 10, 0.1))
    return value
