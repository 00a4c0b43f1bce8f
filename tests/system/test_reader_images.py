"""tadpole-reader's smaller copy of an image."""

import base64
import json
import os
import struct
import subprocess

import pytest

from tests.harness import photos
from tests.harness.engine import BIN, SANITIZER_REPORT
from tests.harness.waiting import PATIENCE

WIDE = (4200, 66)
CAP = {"ASAN_OPTIONS": "max_allocation_size_mb=256"}


def read(photo):
    done = subprocess.run(
        [BIN / "tadpole-reader", "image"],
        input=photo,
        capture_output=True,
        timeout=PATIENCE,
        env=os.environ | CAP,
    )
    assert not SANITIZER_REPORT.search(done.stderr.decode()), done.stderr
    return done


def copy_of(photo):
    done = read(photo)
    assert done.returncode == 0, done.stderr
    return base64.b64decode(json.loads(done.stdout)["data"])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_is_turned_upright(orientation):
    photo = photos.saved("JPEG", (64, 32), orientation=orientation)
    copy = copy_of(photo)

    assert photos.corners(copy) == photos.upright(photo)
    assert photos.opened(copy).size == ((32, 64) if orientation > 4 else (64, 32))
    assert not photos.opened(copy).getexif()


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "L", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("PNG", "P", {}),
        ("WEBP", "RGB", {"lossless": True, "method": 0}),
    ],
)
def test_each_kind_is_scaled_down(kind, mode, options):
    photo = photos.saved(kind, WIDE, mode, orientation=8, **options)
    copy = copy_of(photo)

    assert (photos.opened(copy).size, photos.corners(copy)) == ((32, 2048), photos.upright(photo))


def test_an_interlaced_png_and_a_transparent_one():
    assert photos.corners(copy_of(photos.interlaced_png((2101, 35)))) == photos.COLOURS
    assert photos.corners(copy_of(photos.png(1, 1, bytes(5), colour_type=6))) == [(255,) * 3] * 4


def test_a_png_of_16_bits_keeps_its_shades():
    grey = photos.png(1, 1, b"\0\x55\x00", colour_type=0, depth=16)

    assert photos.corners(copy_of(grey)) == [(85,) * 3] * 4


def test_a_jpeg_that_lacks_only_its_end_mark_is_whole():
    assert photos.corners(copy_of(photos.saved("JPEG", (64, 32))[:-2])) == photos.COLOURS


def test_the_orientation_is_found_after_a_million_other_segments():
    photo = photos.saved("JPEG", (64, 32), orientation=6)
    crowded = photo[:2] + b"\xff\xe1\0\3x" * 1_000_000 + photo[2:]

    assert photos.corners(copy_of(crowded)) == photos.upright(photo)


def claiming(side, progressive):
    photo = photos.saved("JPEG", WIDE, progressive=progressive)
    at = photo.index(b"\xff\xc2" if progressive else b"\xff\xc0") + 5
    return photo[:at] + struct.pack(">2H", side, side) + photo[at + 4 :]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: photos.png(25_000, 10_001), "the limit is 250 megapixels"),
        (lambda: claiming(15_000, progressive=True), "256 MiB"),
        (lambda: claiming(15_000, progressive=False), "damaged"),
        (lambda: photos.png(1, 1)[:33] + b"\x7f\0\0\0eXIfMM", "ends early"),
        (lambda: photos.saved("JPEG", WIDE)[:-200], "damaged"),
        (lambda: photos.saved("PNG", WIDE)[:-200], "damaged"),
        (lambda: photos.saved("WEBP", (64, 32))[:60], "damaged"),
        (lambda: photos.saved("GIF", (64, 32)), "only a JPEG, PNG or WebP"),
    ],
    ids=["pixels", "memory", "hollow", "long-chunk", "cut-jpeg", "cut-png", "cut-webp", "gif"],
)
def test_what_cannot_be_scaled_is_refused(make, reason):
    done = read(make())

    assert (done.returncode, done.stdout) == (1, b"") and reason in done.stderr.decode()
