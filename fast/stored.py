"""Compiled tables in the cache folder. A file that cannot be trusted is rebuilt, never used.

A file is a CRC-32 and an image. The checksum also covers the file's name, which holds the
vocabulary's hash and the kernel's, so a renamed file fails it. It guards against damage only.
Against other users, who could forge it, the guard is that only we can write the file.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import stat
import sys
import zlib
from collections.abc import Callable
from typing import TypeVar

from fast import image
from fast.compiled import STAMP
from reference.vocabulary import cache

T = TypeVar("T")

FORMAT = 1  # raise this when tables change through anything but the kernel's sources
MAX_BYTES = 2**27


def path_of(sha256: str, kind: str) -> str:
    return os.path.join(cache.folder(), f"{sha256}-{FORMAT}-{STAMP}-{sys.byteorder}.{kind}")


def load(
    path: str,
    formats: str,
    construct: Callable[[list[memoryview]], T],
    build: Callable[[], list[memoryview]],
) -> T:
    with contextlib.suppress(OSError, ValueError):
        return construct(image.unpack(_read(path), formats))
    arrays = build()
    parts = image.pack(arrays)
    with contextlib.suppress(OSError):
        cache.write_atomically(path, [_checksum(path, parts), *parts])
    return construct(arrays)


def _checksum(path: str, parts: list[bytes | memoryview]) -> bytes:
    checksum = zlib.crc32(os.path.basename(path).encode())
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum.to_bytes(8, "little")


def _read(path: str) -> memoryview:
    # O_NONBLOCK, or a named pipe in the file's place would block for ever.
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
    try:
        status = os.fstat(descriptor)
        if not (stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES):
            raise ValueError("not a table file")
        if not _only_we_can_write(path, status):
            raise ValueError("another user could have written it")
        # Mapped, not read: one copy fewer. We replace these files, and never shorten them.
        data = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
    finally:
        os.close(descriptor)
    if data[:8] != _checksum(path, [data[8:]]):
        raise ValueError("damaged")
    return data[8:]


def _only_we_can_write(path: str, status: os.stat_result) -> bool:
    if sys.platform == "win32":  # which has no owner in `status`; a home folder is private there
        return os.path.realpath(path).startswith(os.path.realpath(os.path.expanduser("~")) + os.sep)
    return all(
        item.st_uid in (os.geteuid(), 0) and not item.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
        for item in (status, os.stat(os.path.dirname(path)))
    )
