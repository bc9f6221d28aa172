"""An event on its way into the log, and the form in which it is stored."""

from typing import Any, NamedTuple

import msgpack

from lstc.data.result import Event, Result
from lstc.data.signature import Signature
from trevi.protocol.delivery import PackedResult
from trevi.servers.checksums import header_size, unseal, with_fields, without_checksum

_SEQ_KEY = msgpack.packb("seq")


class NewEvent(NamedTuple):
    """Events are written in batches, and no batch has two of one story."""

    story: int
    seq: int
    kind: Event
    result: PackedResult
    signature: Signature | None = None
    """Only a new version has one."""
    labels: dict[str, Any] | None = None
    """Its `storyline`, and any `duplicate_of`, once it has been grouped."""

    @property
    def is_first(self) -> bool:
        return self.kind == "story"

    def sealed(self) -> bytes:
        """With its seq in front, which marks a row that subscribers can be sent as it is."""
        fields = {"seq": self.seq, "event": self.kind, **(self.labels or {})}
        return with_fields(self.result.content, fields)

    def sealed_tags(self) -> bytes:
        tags = self.result.tags
        return with_fields(tags, {"storyline": self.labels["storyline"]}) if self.labels else tags

    def unpacked(self) -> Result:
        return unseal(Result, self.sealed())


def ready_to_send(stored: object) -> bytes | None:
    """A stored event as msgpack. None if it is damaged, or must be decoded to be given its seq."""
    content = without_checksum(stored)
    return content if content and content.startswith(_SEQ_KEY, header_size(content)) else None
