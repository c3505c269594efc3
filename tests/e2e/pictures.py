"""Image files, made and read by Pillow."""

import io
import struct
import zlib

import cv2
import numpy as np
from PIL import Image, ImageOps

from harness import noise


def smooth(rng, height, width, channels=3):
    """Compresses as a photo does."""
    coarse = noise(rng, height // 16 + 2, width // 16 + 2, channels)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def saved(picture, kind, orientation=None, **options):
    if orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][0x112] = orientation
    file = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(file, kind, **options)
    return file.getvalue()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def opened(file):
    return Image.open(io.BytesIO(file))


def format_of(file):
    """Pillow may lack AVIF."""
    return "AVIF" if file[4:12] == b"ftypavif" else opened(file).format


def viewed(file):
    return np.array(ImageOps.exif_transpose(opened(file)))


def hdr_png(signals, transfer=16):
    """A row of greys from 0 to 1, marked as BT.2020 with PQ, or with HLG for 18."""
    row = np.repeat(np.round(np.array([signals]) * 65535).astype("u2")[..., None], 3, 2)
    file = cv2.imencode(".png", row)[1].tobytes()
    return file[:33] + png_chunk(b"cICP", bytes([9, transfer, 0, 1])) + file[33:]


def p3_profile(padding_bytes=0):
    """Display P3's primaries, with a gamma of 2.2."""

    def xyz(*values):
        return b"XYZ " + bytes(4) + struct.pack(">3i", *(round(v * 65536) for v in values))

    d50 = xyz(0.9642, 1, 0.8249)
    tags = {
        b"wtpt": d50,
        b"rXYZ": xyz(0.5151, 0.2412, -0.0011),
        b"gXYZ": xyz(0.2920, 0.6922, 0.0419),
        b"bXYZ": xyz(0.1571, 0.0666, 0.7841),
    } | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], b"curv" + struct.pack(">IIHH", 0, 1, 563, 0))
    table, body = struct.pack(">I", len(tags)), b""
    for name, tag in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(tag))
        body += tag
    body += bytes(padding_bytes)
    head = struct.pack(">I4xI", 128 + len(table + body), 0x02100000) + b"mntrRGB XYZ " + bytes(12)
    return (head + b"acsp" + bytes(28) + d50[8:]).ljust(128, b"\0") + table + body
