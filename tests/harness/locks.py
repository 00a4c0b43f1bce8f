"""Holding a lock that the engine takes, to stop it at a chosen moment."""

import contextlib
import fcntl
import os


@contextlib.contextmanager
def locked(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
