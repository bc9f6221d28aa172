"""Read a sample as a caller would."""

import io

from lstc.errors import StoryError
from lstc.formats.intake import admit
from lstc.formats.stream import InputStream
from lstc.formats.teletype.messages import teletype_items
from lstc.formats.wire.documents import json_items, xml_items


def xml(content, encoding=None, time_zone=None):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    try:
        return admitted(xml_items(InputStream(stream, "a.xml", encoding).pieces(), time_zone))
    except StoryError as error:
        return [error]


def parsed(document):
    return admitted(json_items(document))


def teletype(*messages, time_zone=None):
    return admitted(teletype_items("".join(messages), time_zone))


def admitted(items):
    return [admit(item) if isinstance(item, dict) else item for item in items]
