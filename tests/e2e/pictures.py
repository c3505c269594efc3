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


def viewed(file):
    return np.array(ImageOps.exif_transpose(opened(file)))
