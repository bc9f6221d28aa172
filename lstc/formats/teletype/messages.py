"""The frame that ANPA-1312 and IPTC 7901 share: SOH header STX text ETX trailer EOT."""

import logging
import re
from collections.abc import Iterator

from lstc.errors import StoryError
from lstc.formats.teletype import anpa1312, iptc7901
from lstc.formats.wire.records import Item, to_item

_log = logging.getLogger(__name__)

# Before a message may come idle characters, or the end of the one before.
_START = re.compile(r"\x01|[\x00\x04\x16\x7f\s]*\x01\s*[A-Za-z]{1,5} ?\d{2,5}[\x1f\s]")
_FRAME = re.compile("([^\x02]*)\x02([^\x03]*)\x03([^\x04]*)")


def is_teletype(beginning: str) -> bool:
    """Whether a file that starts like this is ANPA-1312 or IPTC 7901."""
    return bool(_START.match(beginning))


def teletype_items(content: str, time_zone: str | None = None) -> Iterator[Item]:
    """One item for each message."""
    messages = content.split("\x01")[1:]
    if not messages:
        yield StoryError("no message starts with SOH; give ANPA-1312 or IPTC 7901 as it was sent")
    for message in messages:
        yield _item(re.sub("\r*\n\r?|\r", "\n", message), time_zone)


def _item(message: str, time_zone: str | None) -> Item:
    start = message.strip().partition("\n")[0]
    if not (frame := _FRAME.match(message)):
        return StoryError(f"the message {start!r:.40} lacks its STX or ETX; have it sent again")
    header, text, trailer = frame.groups()
    for read in (iptc7901.read, anpa1312.read):
        if copy := read(header.strip(), text, trailer, time_zone):
            if copy.embargo == "" and not copy.status:
                _log.warning(
                    "%s (%.80r) has an embargo with no clear end, so it is withheld until it is "
                    "fed again with a time; if only the zone is missing, give --time-zone.",
                    copy.id,
                    copy.title,
                )
            return to_item(copy)
    return StoryError(
        f"the header {start!r:.40} is neither ANPA-1312 nor IPTC 7901; have it sent again"
    )
