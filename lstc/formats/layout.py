"""What a user may say about a file of stories, where the file itself does not tell."""

import codecs
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import field_validator

from lstc.data.value import Value

InputFormat = Literal["json", "csv", "tsv", "xlsx", "xml", "teletype", "fasttext", "html", "text"]
StoryField = Literal[
    "id", "title", "body", "topics", "version", "status", "embargo", "language", "source"
]


class Layout(Value, frozen=True, extra="forbid"):
    """Each setting applies to the files that have a use for it. Most files need none."""

    input_format: InputFormat | None = None
    """By default, what the file's name and first bytes show. `json` covers JSON Lines."""
    columns: dict[StoryField, str] = {}
    """The column or key that holds a field, as in {"body": "Full story"}."""
    label_separator: str | None = None
    """What stands between the labels in one cell; "none" if a cell is always one label."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    encoding: str | None = None
    time_zone: str | None = None
    """That of the embargoes that name none, as Excel's cannot."""

    @field_validator("label_separator")
    @classmethod
    def _not_empty(cls, separator: str | None) -> str | None:
        if separator == "":
            raise ValueError("is empty; give a character such as ',', or 'none'")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "a".encode(name)  # Unlike a look-up, this also refuses codecs that are not for text.
        except (LookupError, ValueError):
            raise ValueError(f"cannot be {name!r}; give one such as utf-8 or cp1252") from None
        return codecs.lookup(name).name

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                ZoneInfo(name)
            except (LookupError, ValueError, OSError):
                raise ValueError(f"cannot be {name!r}; give one such as Europe/Rome") from None
        return name
