"""The formats of agencies and feeds, read as records for `lstc.intake.admit`.

This loads lxml and ftfy, so import it only when there is something to read.
"""

from lstc.formats.wire.documents import json_items, xml_items
from lstc.formats.wire.markup import html_record, text_of
from lstc.formats.wire.records import Item, NotAStory
from lstc.formats.wire.teletype import is_teletype, teletype_items

__all__ = [
    "Item",
    "NotAStory",
    "html_record",
    "is_teletype",
    "json_items",
    "teletype_items",
    "text_of",
    "xml_items",
]
