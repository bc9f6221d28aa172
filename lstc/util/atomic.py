"""Write a file so that a reader, or a crash, finds the old one or the new one."""

import os
import secrets
from pathlib import Path

from lstc.errors import TreviError


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    draft = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync(path.parent)
    except OSError as error:
        raise TreviError(
            f"Cannot write {path} ({error.strerror}); "
            "check that its folder exists, is yours and has free space."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def sync(*paths: Path) -> None:
    """Flush these files or folders to the disk with fsync."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
