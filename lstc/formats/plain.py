"""Text with no fields: a file that is one story, or fastText's one story a line."""

import re
from collections.abc import Iterable

from lstc.errors import StoryError
from lstc.formats.stream import MAX_LINE, TOO_LONG, InputStream, Placed

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")

# Without the empty line, the first may be just the start of a wrapped paragraph.
_HEADLINE = re.compile(r"([^\n]{1,200})\n\n")


def whole_text(source: InputStream, pieces: Iterable[str]) -> str:
    text = ""
    for piece in pieces:
        text += piece
        if len(text) > MAX_LINE:
            raise StoryError(f"{source.name}: the file is {TOO_LONG}; split it.")
    if fault := source.fault_in(text, "file"):
        raise StoryError(f"{source.name}: {fault}.")
    return text.strip()


def text_record(source: InputStream) -> dict[str, str]:
    text = whole_text(source, (f"{line.rstrip()}\n" for line in source.lines()))
    if headline := _HEADLINE.match(text):
        return {"title": headline[1], "body": text[headline.end() :].strip()}
    return {"body": text}


def fasttext_records(source: InputStream) -> Placed:
    for number, line in enumerate(source.lines(), start=1):
        if line.strip():
            record = {
                "body": " ".join(FASTTEXT_LABEL.sub("", line).split()),
                "topics": [label.rstrip(",") for label in FASTTEXT_LABEL.findall(line)] or None,
            }
            yield f"{source.name}:{number}", source.fault_in(line, "line") or record
