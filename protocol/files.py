"""The small JSON files that hold keys and settings."""

import json
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from lstc.util.atomic import sync, write_atomically
from trevi.protocol.errors import TreviError, first_fault
from trevi.protocol.message import Value

__all__ = ["Document", "read_document", "sync", "write_atomically", "write_document"]


class Document(Value, frozen=True):
    format: Literal[1] = 1


D = TypeVar("D", bound=Document)


def read_document(kind: type[D], path: Path) -> D:
    try:
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise TreviError(
            f"Cannot read {path} ({error.strerror}); check the path and your permissions."
        ) from error
    except ValidationError as error:
        newer = error.errors()[0]["loc"] == ("format",)
        remedy = "upgrade TREVI to read it" if newer else "correct it or restore it"
        raise TreviError(f"Cannot use {path}: {first_fault(error)}; {remedy}.") from None


def write_document(document: Document, path: Path) -> None:
    content = json.dumps(document.model_dump(), indent=2) + "\n"
    write_atomically(path, content.encode(), mode=0o600)
