"""What a user may say about a file of stories, where the file itself does not tell."""

import codecs
from collections.abc import Iterable
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import ValidationError, field_validator

from lstc.data.field_names import field_named
from lstc.data.value import Value
from lstc.errors import TreviError, first_fault
from lstc.formats.decoding import codec_for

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
        if name is not None and not codec_for(name):
            raise ValueError(f"cannot be {name!r}; give one such as utf-8 or cp1252")
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            return name and codec_for(name)

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                ZoneInfo(name)
            except (LookupError, ValueError, OSError):
                raise ValueError(f"cannot be {name!r}; give one such as Europe/Rome") from None
        return name


def make_layout(**settings: Any) -> Layout:
    try:
        return Layout.model_validate(settings)
    except ValidationError as error:
        raise TreviError(f"The option {first_fault(error)}.") from None


def parse_columns(options: Iterable[str], flag: str = "--column") -> dict[str, str]:
    """Layout's `columns`, from options such as "body=Story"."""
    columns, fields = {}, get_args(StoryField)
    for option in options:
        given, equals, name = option.partition("=")
        field = (field_named(given) or "").removeprefix("source_")
        if field not in fields or not equals:
            raise TreviError(
                f"{flag} takes FIELD=NAME, not {option!r}; the fields are {', '.join(fields)}."
            )
        columns[field] = name.strip()
    return columns
