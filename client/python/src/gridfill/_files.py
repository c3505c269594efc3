"""Writes a file as the gridfill command does."""

import errno
import os
import secrets
import stat
import sys
from pathlib import Path
from typing import Protocol, runtime_checkable

if sys.platform != "win32":
    import fcntl


@runtime_checkable
class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


StrPath = str | os.PathLike[str]
Destination = StrPath | Writable


def _is_standard_output(info: os.stat_result) -> bool:
    try:
        return os.path.samestat(info, os.fstat(1))
    except OSError:
        return False


def _replace_unchanged(target: Path, part: Path, old_data: bytes) -> None:
    with target.open("r+b") as held:
        if sys.platform != "win32":
            fcntl.flock(held, fcntl.LOCK_EX)  # the command's runs in place take this lock too
        else:
            held.close()  # Windows replaces no file that is open
        # By its name, as the lock's last holder may have put a new file there.
        if target.read_bytes() != old_data:
            raise OSError(errno.EBUSY, "it changed during its call, so it was not replaced")
        part.replace(target)


def _replace(target: Path, data: bytes, mode: int | None, old_data: bytes | None) -> None:
    part = target.with_name(f".gridfill-{secrets.token_hex(8)}.part")
    try:
        with part.open("xb") as file:
            if mode is not None:
                part.chmod(mode)
            file.write(data)
        if old_data is None:
            part.replace(target)
        else:
            _replace_unchanged(target, part, old_data)
    finally:
        part.unlink(missing_ok=True)


def write_atomically(path: StrPath, data: bytes, old_data: bytes | None = None) -> None:
    """A reader sees the old file or the whole new one. A pipe or a device is just written.

    With `old_data`, it replaces only a file that still holds that.
    """
    try:
        before = os.stat(path) if os.path.exists(path) else None
        if before is None:
            _replace(Path(path), data, None, old_data)
        elif _is_standard_output(before) or not stat.S_ISREG(before.st_mode):
            with open(path, "ab") as file:
                file.write(data)
        elif os.access(path, os.W_OK):
            _replace(Path(path).resolve(), data, stat.S_IMODE(before.st_mode), old_data)
        else:  # a rename would replace even a file that is write-protected
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    except OSError as error:  # it may name the temporary file
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
