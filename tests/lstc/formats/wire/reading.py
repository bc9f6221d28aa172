"""Read a sample as a caller would."""

import io

from lstc.formats.intake import admit
from lstc.formats.teletype.messages import teletype_items
from lstc.formats.wire.documents import json_items, xml_items


def xml(content, **options):
    return admitted(
        xml_items(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)
    )


def parsed(document):
    return admitted(json_items(document))


def teletype(*messages, time_zone=None):
    return admitted(teletype_items("".join(messages).encode("cp1252"), time_zone))


def admitted(items):
    return [admit(item) if isinstance(item, dict) else item for item in items]
