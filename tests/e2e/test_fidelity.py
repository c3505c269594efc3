"""A result looks and prints as its input did, and is not much larger."""

import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

from gridfill import Steps
from harness import noise
from pictures import opened, png_chunk, saved, smooth

FLAT = np.full((16, 16, 3), (180, 90, 60), "u1")
P3_POINTS = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


def png_with(pixels, *chunks):
    file = saved(pixels, "PNG")
    return file[:33] + b"".join(png_chunk(*chunk) for chunk in chunks) + file[33:]


def adobe_jpeg():
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({40961: 65535, 40965: {1: "R03"}})
    return saved(FLAT, "JPEG", quality=100, exif=exif)


def one(client, file, steps=None, **output):
    return client.process(file, (steps or Steps()).output(**output))[0]


def shown(file):
    """The pixels in sRGB, by lcms2."""
    picture = opened(file)
    if profile := picture.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")
    return np.array(picture.convert("RGB")).astype(int)


@pytest.mark.parametrize(
    ("file", "want"),
    [
        (png_with(FLAT, (b"gAMA", struct.pack(">I", 100000))), (219, 160, 133)),
        (png_with(FLAT, (b"gAMA", struct.pack(">I", 45455))), (180, 90, 60)),
        (png_with(FLAT, (b"sRGB", b"\0"), (b"gAMA", struct.pack(">I", 100000))), (180, 90, 60)),
        (png_with(FLAT, (b"cICP", bytes([12, 13, 0, 1]))), (194, 84, 51)),
        (png_with(FLAT, (b"cHRM", P3_POINTS)), (194, 84, 51)),
        (png_with(FLAT[..., 1], (b"gAMA", struct.pack(">I", 100000))), (160, 160, 160)),
        (adobe_jpeg(), (204, 90, 56)),
    ],
    ids=["linear", "gamma 2.2", "sRGB first", "cICP", "cHRM", "linear grey", "Adobe RGB"],
)
def test_colours_without_a_profile_show_as_they_did(client, file, want):
    for kind in ["jpeg", "png", "webp", "gif"]:
        assert abs(shown(one(client, file, format=kind).data)[8, 8] - want).max() <= 3, kind
    avif = one(client, file, format="avif").data
    for source in [file, avif]:
        converted = one(client, source, format="png", srgb=True).data
        assert "icc_profile" not in opened(converted).info
        assert abs(shown(converted)[8, 8] - want).max() <= 2


@pytest.mark.parametrize("channels", [3, 4])
def test_srgb_is_within_a_level_of_lcms(client, rng, channels):
    pixels = noise(rng, 90, 70, channels)
    tagged = one(client, png_with(pixels, (b"cICP", bytes([12, 13, 0, 1]))), format="png").data
    got = one(client, tagged, format="raw", srgb=True).array
    assert abs(got[..., :3] - shown(tagged)).max() <= 1
    np.testing.assert_array_equal(got[..., 3:], pixels[..., 3:])


def test_srgb_keeps_the_precision_of_16_bits(client, rng):
    linear = noise(rng, 40, 50, 3, np.uint16)
    file = cv2.imencode(".png", linear[..., ::-1])[1].tobytes()
    file = file[:33] + png_chunk(b"gAMA", struct.pack(">I", 100000)) + file[33:]
    light = linear / 65535
    want = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055) * 65535
    assert abs(one(client, file, format="raw", srgb=True).array - want).max() < 32


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("output", [{"format": "webp"}, {"format": "png"}, {"srgb": True}])
def test_every_frame_shows_its_colours(client, mode, output):
    first, second = (Image.new(mode, (16, 16), f"rgb({v}, {v}, {v})") for v in (180, 90))
    file = saved(first, "PNG", save_all=True, append_images=[second])
    file = file[:33] + png_chunk(b"gAMA", struct.pack(">I", 100000)) + file[33:]
    result = opened(one(client, file, **output).data)
    profile = result.info.get("icc_profile")
    result.seek(1)
    assert abs(shown(saved(np.array(result), "PNG", icc_profile=profile))[8, 8] - 160).max() <= 2


def test_an_avif_keeps_the_metadata_that_is_named(client):
    exif = Image.Exif()
    exif.update({0x13B: "An artist", 0x10E: "A secret"})
    avif = one(client, saved(FLAT, "JPEG", exif=exif), format="avif", keep=["capture"]).data
    assert b"A secret" not in avif
    assert opened(one(client, avif, keep=["capture"]).data).getexif()[0x13B] == "An artist"


def test_a_bmp_keeps_its_density(client):
    result = opened(one(client, saved(FLAT, "BMP", dpi=(300, 150))).data)
    assert result.info["dpi"] == pytest.approx((300, 150), abs=0.1)


def test_hdr_is_carried(client):
    mark = (b"cICP", bytes([9, 16, 0, 1]))
    file = png_with(FLAT, mark)
    through_avif = one(client, one(client, file, format="avif").data, format="png").data
    assert png_chunk(*mark) in through_avif


def test_a_lab_tiff_has_the_colours_of_lcms(client, rng):
    lab, srgb = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
    there = ImageCms.buildTransform(srgb, lab, "RGB", "LAB")
    back = ImageCms.buildTransform(lab, srgb, "LAB", "RGB", flags=ImageCms.Flags.NOOPTIMIZE)
    picture = there.apply(Image.fromarray(noise(rng, 30, 30)))
    got = one(client, saved(picture, "TIFF"), format="raw").array
    assert abs(got - np.array(back.apply(picture)).astype(int)).max() <= 1


@pytest.mark.parametrize("source", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("kind", ["jpeg", "png"])
def test_density_follows_its_axis(client, source, kind):
    for orientation, degrees, want in [
        (None, 0, (300, 150)),
        (None, 90, (150, 300)),
        (6, 0, (150, 300)),
    ]:
        options = (
            {"tiffinfo": {0x112: orientation or 1}}
            if source == "TIFF"
            else {"orientation": orientation}
        )
        file = saved(FLAT, source, dpi=(300, 150), **options)
        result = opened(one(client, file, Steps().turn(degrees), format=kind).data)
        assert result.info["dpi"] == pytest.approx(want, abs=0.1)
        assert "exif" not in result.info


@pytest.mark.parametrize("mode", ["RGB", "P"])
@pytest.mark.parametrize(("effort", "most"), [("fast", 1.4), ("small", 1.05)])
def test_a_screenshot_stays_near_zlibs_default(client, rng, mode, effort, most):
    picture = Image.new("RGB", (700, 500), "white")
    for y in range(0, 500, 14):
        words = " ".join(rng.choice(["total", "name", "invoice", "street", "4821"], 18))
        ImageDraw.Draw(picture).text((5, y), words, fill=(20, 20, y // 4))
    file = saved(picture.quantize(64) if mode == "P" else picture, "PNG")
    steps = Steps().gaussian(sigma=6, regions=[(100, 100, 200, 40)])
    result = one(client, file, steps, effort=effort).data
    assert len(result) <= most * len(saved(np.array(opened(result)), "PNG"))


def test_a_small_webp_is_no_larger_than_libwebps_default_at_equal_quality(client, rng):
    def error(file):
        return np.square(np.array(opened(file), float) - pixels).mean()

    pixels = smooth(rng, 200, 300)
    result = one(client, pixels, format="webp", quality=75, effort="small").data
    theirs = [saved(pixels, "WEBP", quality=quality) for quality in range(95, 40, -5)]
    assert len(result) <= 1.02 * np.interp(
        error(result), [*map(error, theirs)], [*map(len, theirs)]
    )
