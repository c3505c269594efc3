"""Signed URLs for the gateway."""

import hmac
import re
from urllib.parse import quote

_URL = re.compile(
    r"(https?://[^/]*)?(/images/[^?]*)\??(.*?)((?:&|(?<=\?))signature=[^&]*)?", re.DOTALL
)
_LONE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def sign(url: str, key: str | bytes) -> str:
    """Adds the signature that `gridfill gateway --key-file` asks for.

        gridfill.sign("/images/cat.jpg?resize=400&format=auto", Path("key").read_text())

    url: "/images/PATH?STEPS", with or without a scheme and a host. Spaces, accents and "#" are
        percent-encoded for you. Pass a name that may hold "?", "&" or "%" through
        `urllib.parse.quote` first, as you must any name that a visitor chose.
    key: The key file's text. Its line end does not count.
    """
    secret = (
        (key.encode() if isinstance(key, str) else key)
        .removeprefix(b"\xef\xbb\xbf")
        .rstrip(b"\r\n")
    )
    if not secret or secret != secret.strip() or re.search(rb"[\0-\x1f\x7f]", secret):
        raise ValueError("key must be one line of UTF-8 text, with no space around it")
    if not (parts := _URL.fullmatch(url)):
        raise ValueError(f"the path must start with /images/: {url!r}")
    target = quote(_LONE_PERCENT.sub("%25", f"{parts[2]}?{parts[3]}"), "/?&=,+:@!$()*;%")
    signature = hmac.new(secret, target.encode(), "sha256").hexdigest()
    return f"{parts[1] or ''}{target}&signature={signature}"
