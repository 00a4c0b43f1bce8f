"""Pictures whose corners differ, so that a test can tell which way up one is."""

import io
import struct
import zlib

ORIENTATION = 0x0112
COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)]


def quarters(size):
    from PIL import Image

    picture = Image.new("RGB", (2, 2))
    for at, colour in enumerate(COLOURS):
        picture.putpixel((at % 2, at // 2), colour)
    return picture.resize(size, Image.Resampling.NEAREST)


def saved(kind, size, mode="RGB", orientation=1, **options):
    picture, file = quarters(size).convert(mode), io.BytesIO()
    exif = picture.getexif()
    exif[ORIENTATION] = orientation
    picture.save(file, kind, exif=exif.tobytes(), **options)
    return file.getvalue()


def padded(photo, size):
    """As a phone does when it puts a short film after the picture."""
    return photo.ljust(size, b"\0")


def png(width, height, rows=b"", colour_type=2, depth=8, interlaced=False):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + zlib.crc32(name + data).to_bytes(4, "big")
        )

    head = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, interlaced)
    chunks = chunk(b"IHDR", head) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def interlaced_png(size):
    pixels, (width, height) = quarters(size).tobytes(), size
    passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
    rows = (
        b"\0"
        + b"".join(
            pixels[3 * at : 3 * at + 3] for at in range(y * width, (y + 1) * width)[left::across]
        )
        for left, top, across, down in [*passes, (0, 1, 1, 2)]
        for y in range(top, height, down)
    )
    return png(width, height, b"".join(rows), interlaced=True)


def opened(photo):
    from PIL import Image

    return Image.open(io.BytesIO(photo))


def _corners(picture):
    """To the nearest third, since JPEG is not exact."""
    rgb, (width, height) = picture.convert("RGB"), picture.size
    places = [(x, y) for y in (0, height - 1) for x in (0, width - 1)]
    return [tuple(round(value / 85) * 85 for value in rgb.getpixel(at)) for at in places]


def corners(photo):
    return _corners(opened(photo))


def upright(photo):
    """Its corners as a viewer shows them."""
    from PIL import ImageOps

    return _corners(ImageOps.exif_transpose(opened(photo)))
