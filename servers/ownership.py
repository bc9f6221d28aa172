"""The lock that gives a database file to one process at a time."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from trevi.protocol.errors import TreviError


def is_owned(path: Path) -> bool:
    try:
        with _lock(path).acquire(timeout=0):
            return False
    except filelock.Timeout:
        return True


@contextlib.contextmanager
def owning(path: Path) -> Iterator[None]:
    lock = _lock(path)
    try:
        lock.acquire(timeout=2)
    except filelock.Timeout:
        raise TreviError(
            f"Another process owns {path}; stop it first (`trevi down`), or use another --home."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _lock(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(f"{path}.lock")
