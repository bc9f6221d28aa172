"""Pack a result in the forms that delivery stores. Identifiers do that, to spare its one thread."""

from collections.abc import Iterable

from lstc.data.result import Result
from lstc.data.story import digest
from trevi.protocol.delivery import Arrival, PackedResult, Stamped
from trevi.servers.checksums import seal_record, unseal
from trevi.servers.tags import Tags

_READ_BY_RULES = "id", "shared_id", "source", "version", "status", "embargo", "wire_rules"
_SET_BY_DELIVERY = {"seq", "event", "storyline", "duplicate_of"}


def packed(result: Result) -> PackedResult:
    return PackedResult(
        **{name: getattr(result, name) for name in _READ_BY_RULES},
        digest=digest(result),
        content=seal_record(result.model_dump(exclude=_SET_BY_DELIVERY, exclude_none=True)),
        tags=seal_record(Tags.of(result).model_dump(exclude={"storyline"}, exclude_none=True)),
    )


def unpacked(result: PackedResult) -> Result:
    return unseal(Result, result.content)


def arrivals(results: Iterable[Stamped]) -> list[Arrival]:
    return [
        Arrival(
            stamp=it.stamp, result=packed(it.result), overtaken=it.overtaken, signature=it.signature
        )
        for it in results
    ]
