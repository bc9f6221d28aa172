"""The wire's rules: what one more version of a story means. No I/O, and no clock of its own."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from lstc.data.result import Result
from lstc.data.story import Status
from trevi.protocol.delivery import Header, Stamped

_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_DIGITS = re.compile(r"([0-9]+)")


@dataclass(frozen=True, slots=True)
class Standing:
    """What is known of a story from its versions so far."""

    version: str | None = None
    stamp: int = -1
    status: Status = "usable"
    embargo: float | None = None
    released: bool = False


@dataclass(frozen=True, slots=True)
class Ruling:
    standing: Standing
    release: Result | None = None
    hold: Result | None = None
    """To be released when the embargo ends."""
    supersedes: bool = True
    """Whether an earlier version that is being held is now void."""


def judge(standing: Standing, arrival: Stamped, now: float) -> Ruling:
    """Rule on a version that has not been seen before."""
    result = arrival.result
    if standing.status == "canceled":
        return Ruling(standing, supersedes=False)
    for header in arrival.overtaken:
        standing = _noted(standing, header)
    header = Header(stamp=arrival.stamp, version=result.version, embargo=result.embargo)
    # A kill is final, so it wins whatever its version: then the order of arrival cannot matter.
    if result.status != "canceled" and _is_older(header, standing):
        return Ruling(_noted(standing, header), supersedes=False)

    latest = replace(_noted(standing, header), status=result.status)
    embargoed = latest.embargo is not None and latest.embargo > now
    if result.status == "canceled":
        secret = embargoed or standing.status == "withheld"
        return release(latest, without_text(result) if secret else result)
    if result.status == "withheld":
        return release(latest, without_text(result)) if standing.released else Ruling(latest)
    return Ruling(latest, hold=result) if embargoed else release(latest, result)


def release(standing: Standing, result: Result) -> Ruling:
    later = "update" if standing.released else "story"
    event = "kill" if result.status == "canceled" else later
    return Ruling(replace(standing, released=True), result.model_copy(update={"event": event}))


def _noted(standing: Standing, header: Header) -> Standing:
    """An embargo covers every version, until a newer one states another time."""
    stated = header.embargo.timestamp() if header.embargo else None
    if _is_older(header, standing):
        return replace(standing, embargo=stated if standing.embargo is None else standing.embargo)
    return replace(
        standing,
        stamp=header.stamp,
        version=standing.version if header.version is None else header.version,
        embargo=standing.embargo if stated is None else stated,
    )


def _is_older(header: Header, standing: Standing) -> bool:
    ours, theirs = header.version, standing.version
    if ours is None or theirs is None:
        return header.stamp < standing.stamp
    if _NUMBER.fullmatch(ours) and _NUMBER.fullmatch(theirs):
        return (Decimal(ours), header.stamp) < (Decimal(theirs), standing.stamp)
    return (_natural(ours), header.stamp) < (_natural(theirs), standing.stamp)


def _natural(version: str) -> list[str | int]:
    """So that 'rev10' follows 'rev9'. Text and numbers alternate, so like meets like."""
    return [int(run) if at % 2 else run for at, run in enumerate(_DIGITS.split(version))]


def without_text(notice: Result) -> Result:
    kept = {"id", "shared_id", "source", "version", "status", "event"}
    return Result(**notice.model_dump(include=kept))
