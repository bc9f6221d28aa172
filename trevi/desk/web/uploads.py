"""The stories in a request's body, in any format that `trevi feed` reads."""

import gzip
import io
import itertools
import re
import zlib
from dataclasses import dataclass
from email.message import Message
from typing import Annotated, get_args

from fastapi import Depends, HTTPException, Query, Request

from lstc.data.story import Story
from lstc.errors import StoryError
from lstc.formats.layout import InputFormat, Layout, StoryField, make_layout, parse_columns
from lstc.formats.reading import read_stream
from trevi.connectors.sources.feeder import with_defaults
from trevi.connectors.sources.url import in_utf8
from trevi.desk.web.guard import MAX_UPLOAD_BYTES, check_size

_MAX_FAULTS = 100
_Name = Annotated[str | None, Query(max_length=200)]
# The readers take a hint from a file's name, and the type is the nearest thing to one.
_SUFFIXES = {
    **{syntax: f".{syntax}" for syntax in ("csv", "html", "json", "xml")},
    **dict.fromkeys(["jsonl", "jsonlines", "ndjson"], ".jsonl"),
    "tab-separated-values": ".tsv",
}
_FIELDS = get_args(StoryField)  # ?column= has always taken one of these with no name.
_OPTION = re.compile(r"(?<= )--(column|encoding|input-format|label-separator|sheet|time-zone)\b ?")


@dataclass(frozen=True, slots=True)
class Taken:
    stories: list[Story]
    refused: list[str]
    skipped: int


@dataclass(frozen=True, slots=True)
class Upload:
    content: bytes
    name: str
    charset: str | None
    layout: Layout
    language: str | None
    source: str | None

    def read(self, limit: int) -> Taken:
        """All of it is read before any is used, so that a refusal for its size leaves nothing."""
        refused: list[str] = []
        skipped: list[str] = []

        def refuse(error: StoryError) -> None:
            refused.append(_with_parameters(str(error)))
            if len(refused) > _MAX_FAULTS:
                raise StoryError(
                    f"Over {_MAX_FAULTS} records are bad, so none was taken. First: {refused[0]}"
                )

        charset = None if self.layout.encoding else self.charset
        content = io.BytesIO(in_utf8(_unzipped(self.content), charset))
        found = read_stream(content, self.name, self.layout, refuse, skipped.append)
        stories = list(itertools.islice(found, limit + 1))
        if len(stories) > limit:
            raise HTTPException(413, f"The request has over {limit:,} stories; send it in parts.")
        if not (stories or refused or skipped):
            raise StoryError("The request has no story; send one as its body.")
        filled = [with_defaults(story, self.language, self.source) for story in stories]
        return Taken(filled, refused, len(skipped))


async def _upload(
    request: Request,
    language: Annotated[_Name, Query(description="That of the stories that declare none.")] = None,
    source: Annotated[_Name, Query(description="That of the stories that name none.")] = None,
    input_format: Annotated[
        InputFormat | None, Query(description="By default, what the body and its type show.")
    ] = None,
    time_zone: Annotated[_Name, Query(description="That of embargoes that name none.")] = None,
    column: Annotated[
        list[str], Query(description="The column or key of a field, as in body=Story.")
    ] = [],  # noqa: B006
    label_separator: Annotated[_Name, Query(description="Between a cell's labels.")] = None,
    sheet: Annotated[_Name, Query(description="The workbook's sheet.")] = None,
    encoding: Annotated[_Name, Query(description="By default, the type's charset.")] = None,
) -> Upload:
    kind = Message()
    kind["Content-Type"] = request.headers.get("Content-Type", "application/octet-stream")
    if kind.get_content_maintype() == "multipart":
        raise HTTPException(415, "Send the file itself as the body, as curl --data-binary does.")
    if request.headers.get("Content-Encoding", "").lower() in ("br", "compress", "deflate", "zstd"):
        raise HTTPException(415, "Send the body gzipped, or not compressed at all.")
    layout = make_layout(
        input_format=input_format,
        columns=parse_columns((f"{it}=" if it in _FIELDS else it for it in column), "?column="),
        label_separator=label_separator,
        sheet=sheet,
        encoding=encoding,
        time_zone=time_zone,
    )
    syntax = kind.get_content_subtype().rpartition("+")[2].removeprefix("x-")
    name = "request" + _SUFFIXES.get(syntax, "")
    return Upload(await request.body(), name, kind.get_content_charset(), layout, language, source)


def _with_parameters(fault: str) -> str:
    """The readers' remedies name the command line's options."""
    return _OPTION.sub(lambda option: f"?{option[1].replace('-', '_')}=", fault)


def _unzipped(content: bytes) -> bytes:
    """Here, and not in the readers, so that the limit holds for what it unpacks to."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UPLOAD_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise StoryError("The gzip data is cut short or damaged; send it again.") from None
    check_size(len(content), MAX_UPLOAD_BYTES)
    if content.startswith(b"\x1f\x8b"):
        raise StoryError("The body is gzipped twice; send it gzipped once.")
    return content


Uploaded = Annotated[Upload, Depends(_upload)]
AS_BODY = {
    "requestBody": {
        "required": True,
        "description": "Stories in any format that `trevi feed` reads, gzipped or not.",
        "content": {"*/*": {"schema": {"type": "string", "format": "binary"}}},
    }
}
"""For OpenAPI, which cannot see a body that is read raw."""
