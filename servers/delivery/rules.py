"""The wire's rules: what one more version of a story means. No I/O, and no clock of its own."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from lstc.result import Result
from lstc.story import Status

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


def judge(standing: Standing, result: Result, stamp: int, now: float) -> Ruling:
    """Rule on a version that has not been seen before."""
    stated = result.embargo.timestamp() if result.embargo else None
    if standing.status == "canceled":
        return Ruling(standing, supersedes=False)
    # A kill is final, so it wins whatever its version: then the order of arrival cannot matter.
    if result.status != "canceled" and not _is_newer(result.version, stamp, standing):
        embargo = stated if standing.embargo is None else standing.embargo
        return Ruling(replace(standing, embargo=embargo), supersedes=False)

    # An embargo covers every version, until one states another time.
    embargo = standing.embargo if stated is None else stated
    embargoed = embargo is not None and embargo > now
    version = standing.version if result.version is None else result.version
    latest = Standing(version, stamp, result.status, embargo, standing.released)
    if result.status == "canceled":
        secret = embargoed or standing.status == "withheld"
        return release(latest, _without_text(result) if secret else result)
    if result.status == "withheld":
        return release(latest, _without_text(result)) if standing.released else Ruling(latest)
    return Ruling(latest, hold=result) if embargoed else release(latest, result)


def release(standing: Standing, result: Result) -> Ruling:
    later = "update" if standing.released else "story"
    event = "kill" if result.status == "canceled" else later
    return Ruling(replace(standing, released=True), result.model_copy(update={"event": event}))


def _is_newer(version: str | None, stamp: int, standing: Standing) -> bool:
    ours, theirs = version, standing.version
    if ours is None or theirs is None:
        return stamp > standing.stamp
    if _NUMBER.fullmatch(ours) and _NUMBER.fullmatch(theirs):
        return (Decimal(ours), stamp) > (Decimal(theirs), standing.stamp)
    return (_natural(ours), stamp) > (_natural(theirs), standing.stamp)


def _natural(version: str) -> list[str | int]:
    """So that 'rev10' follows 'rev9'. Text and numbers alternate, so like meets like."""
    return [int(run) if at % 2 else run for at, run in enumerate(_DIGITS.split(version))]


def _without_text(notice: Result) -> Result:
    return Result(id=notice.id, source=notice.source, version=notice.version, status=notice.status)
