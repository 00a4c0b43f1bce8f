"""What really happened in a folder, as the kernel tells it and whatever the journal says."""

import contextlib
import ctypes
import os
import select
import struct
import threading
from collections import Counter

MOVED_FROM, MOVED_TO, CREATE, DELETE, OVERFLOW = 0x40, 0x80, 0x100, 0x200, 0x4000
EVENT = struct.Struct("iIII")

OLD = "To be deleted."
NEW = "Put here after the delete."


class Witness:
    """Counts the engine's writes and deletes by file name.

    It puts a NEW file wherever one is deleted, so that a second delete has something to hit.
    """

    def __init__(self, folder):
        self.folder = folder
        self._writes, self._deletes = Counter(), Counter()
        self._overflowed = self._closing = False
        self._lock = threading.Lock()
        libc = ctypes.CDLL(None, use_errno=True)
        self._fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

        # The kernel merges equal events in a row. The two kinds not counted keep them apart.
        kinds = MOVED_FROM | MOVED_TO | CREATE | DELETE
        if libc.inotify_add_watch(self._fd, bytes(folder), kinds) < 0:
            raise OSError(ctypes.get_errno(), f"Cannot watch {folder}")
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._closing = True
        self._thread.join()
        os.close(self._fd)
        assert not self._overflowed, "The witness missed events"

    def plant(self, name):
        (self.folder / name).write_text(OLD)

    def still_there(self, name):
        """Whether the planted file is, as a person would find out."""
        try:
            return (self.folder / name).read_text() == OLD
        except FileNotFoundError:
            return False

    def writes(self, name):
        self._catch_up()
        return self._writes[name]

    def deletes(self, name):
        self._catch_up()
        return self._deletes[name]

    def _watch(self):
        while not self._closing:
            select.select([self._fd], [], [], 0.02)
            self._catch_up()

    def _catch_up(self):
        with self._lock, contextlib.suppress(BlockingIOError):
            while events := os.read(self._fd, 65536):
                while events:
                    _, kind, _, length = EVENT.unpack_from(events)
                    end = EVENT.size + length
                    self._note(kind, events[EVENT.size : end].rstrip(b"\0").decode())
                    events = events[end:]

    def _note(self, kind, name):
        if kind & OVERFLOW:
            self._overflowed = True
        elif kind & MOVED_TO:
            self._writes[name] += 1
        elif kind & DELETE and not name.startswith("."):
            self._deletes[name] += 1
            (self.folder / name).write_text(NEW)
