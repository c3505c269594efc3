"""`keep` copies listed metadata, and nothing else ever passes."""

import pytest
from PIL import ExifTags, Image, PngImagePlugin
from PIL.ExifTags import GPS, Base

from gridfill import Steps
from pictures import opened, saved, smooth

CAPTURE = {Base.Model: "A camera", Base.Copyright: "A studio"}
EXPOSURE = {Base.DateTimeOriginal: "2026:01:02 03:04:05", Base.FNumber: 2.5}
LOCATION = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (48.0, 51.0, 30.0)}
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:p="http://ns.google.com/photos/1.0/panorama/"
  xmlns:GImage="http://ns.google.com/photos/1.0/image/"
  p:ProjectionType="equirectangular" p:CaptureSoftware="secret" GImage:Data="secret">
<p:FullPanoWidthPixels>8000</p:FullPanoWidthPixels></rdf:Description></rdf:RDF></x:xmpmeta>"""


def source(rng, kind):
    exif = Image.Exif()
    exif.update({**CAPTURE, Base.ImageDescription: "secret", Base.Orientation: 6})
    private = {Base.BodySerialNumber: "secret", Base.MakerNote: b"secret"}
    exif[ExifTags.IFD.Exif] = {**EXPOSURE, **private}
    exif[ExifTags.IFD.GPSInfo] = {**LOCATION, GPS.GPSAreaInformation: b"secret"}
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    return saved(smooth(rng, 40, 60), kind, exif=exif, xmp=XMP, pnginfo=text)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("format", ["jpeg", "png", "webp"])
def test_each_kind_passes_only_when_it_is_listed(client, rng, kind, format):
    lists = [], ["capture"], ["location"], ["panorama"], ["capture", "location", "panorama"]
    outputs = [Steps().output(format=format, keep=keep) for keep in lists]
    for keep, result in zip(lists, client.process(source(rng, kind), *outputs), strict=True):
        assert b"secret" not in result.data
        image = opened(result.data)
        exif = image.getexif()
        assert Base.Orientation not in exif
        assert {tag: exif[tag] for tag in CAPTURE if tag in exif} == (
            CAPTURE if "capture" in keep else {}
        )
        assert exif.get_ifd(ExifTags.IFD.Exif) == (EXPOSURE if "capture" in keep else {})
        assert exif.get_ifd(ExifTags.IFD.GPSInfo) == (LOCATION if "location" in keep else {})
        for field in b'ProjectionType="equirectangular"', b'FullPanoWidthPixels="8000"':
            assert (field in image.info.get("xmp", b"")) == ("panorama" in keep)


def test_a_panorama_is_dropped_once_pixels_move(client, rng):
    (result,) = client.process(source(rng, "JPEG"), Steps().resize(20).output(keep=["panorama"]))
    assert b"Pano" not in result.data


def test_damaged_metadata_never_fails_a_request(client, rng):
    file = source(rng, "JPEG")
    for _ in range(200):
        damaged = bytearray(file)
        for at in rng.integers(file.index(b"Exif") + 4, file.index(b"http://ns.adobe") - 4, 3):
            damaged[at] = rng.integers(256)
        (result,) = client.process(bytes(damaged), Steps().output(keep=["capture", "location"]))
        assert sorted(opened(result.data).size) == [40, 60]
