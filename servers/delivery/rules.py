"""The wire's rules: what one more version of a story means. No I/O, and no clock of its own."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from lstc.data.result import Event, Result
from lstc.data.story import Status, rules_of
from trevi.protocol.delivery import Arrival, Header, Stamped

_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_LIFTED = 0.0
_DIGITS = re.compile(r"([0-9]+)")


class Standing(NamedTuple):
    """What is known of a story from its versions so far."""

    version: str | None = None
    stamp: int = -1
    status: Status = "usable"
    embargo: float | None = None
    released: bool = False
    dated: float | None = None
    revocable: bool = False
    """Whether it is dead only by tombstones, which a newer version undoes."""


class ReleaseDecision(NamedTuple):
    standing: Standing
    release: Event | None = None
    """What it goes out as, if it goes out now."""
    hold: bool = False
    """Whether it is to be released when the embargo ends."""
    is_secret: bool = False
    """Whether it goes without its text."""
    supersedes: bool = True
    """Whether an earlier version that is being held is now void."""


def judge(standing: Standing, arrival: Stamped | Arrival, now: float) -> ReleaseDecision:
    """Rule on a version that has not been seen before."""
    result, rules = arrival.result, rules_of(arrival.result)
    header = Header(
        stamp=arrival.stamp, version=result.version, embargo=result.embargo, dated=rules.dated
    )
    is_kill = result.status == "canceled"
    is_final = is_kill and not rules.revocable
    if standing.status == "canceled":
        if is_final:
            return ReleaseDecision(standing._replace(revocable=False), supersedes=False)
        if not standing.revocable or _order(header, standing) <= 0:
            return ReleaseDecision(standing, supersedes=False)
        if is_kill:
            return ReleaseDecision(_noted(standing, header), supersedes=False)
    for other in arrival.overtaken:
        standing = _noted(standing, other)
    # A final kill wins whatever its version, and a tombstone wins a tie: then the order of
    # arrival cannot matter.
    if not is_final and (_order(header, standing) < 0 if is_kill else _is_older(header, standing)):
        return ReleaseDecision(_noted(standing, header), supersedes=False)

    # The same version may come with its package's embargo and without, so only a higher one lifts.
    if rules.lifts_embargo and result.status == "usable" and result.version != standing.version:
        standing = standing._replace(embargo=_LIFTED)
    latest = _noted(standing, header)._replace(
        status=result.status, revocable=is_kill and not is_final
    )
    embargoed = latest.embargo is not None and latest.embargo > now
    if is_kill:
        return release(latest, is_secret=embargoed or standing.status == "withheld")
    if result.status == "withheld":
        return release(latest, is_secret=True) if standing.released else ReleaseDecision(latest)
    return ReleaseDecision(latest, hold=True) if embargoed else release(latest)


def release(standing: Standing, is_secret: bool = False) -> ReleaseDecision:
    later: Event = "update" if standing.released else "story"
    event: Event = "kill" if standing.status == "canceled" else later
    return ReleaseDecision(standing._replace(released=True), event, is_secret=is_secret)


def _noted(standing: Standing, header: Header) -> Standing:
    """An embargo covers every version, until a newer one states another time."""
    stated = header.embargo.timestamp() if header.embargo else None
    if _is_older(header, standing):
        return standing._replace(embargo=stated if standing.embargo is None else standing.embargo)
    return standing._replace(
        stamp=header.stamp,
        version=standing.version if header.version is None else header.version,
        embargo=standing.embargo if stated is None else stated,
        dated=header.dated.timestamp() if header.dated else standing.dated,
    )


def _is_older(header: Header, standing: Standing) -> bool:
    return (_order(header, standing), header.stamp) < (0, standing.stamp)


def _order(header: Header, standing: Standing) -> int:
    """1 if its version or date makes it newer, -1 if older, and 0 if they do not tell."""
    ours, theirs = header.version, standing.version
    if ours is not None and theirs is not None:
        if _NUMBER.fullmatch(ours) and _NUMBER.fullmatch(theirs):
            return _compare(Decimal(ours), Decimal(theirs))
        return _compare(_natural(ours), _natural(theirs))
    if header.dated is None or standing.dated is None:
        return 0
    dated, fed = header.dated.timestamp(), header.stamp / 10**6
    # A date that is still to come is a mistake, and must not shut out its own correction.
    return 0 if dated <= fed < standing.dated else _compare(dated, standing.dated)


def _compare(ours: Any, theirs: Any) -> int:
    return int(ours > theirs) - int(ours < theirs)


def _natural(version: str) -> list[str | int]:
    """So that 'rev10' follows 'rev9'. Text and numbers alternate, so like meets like."""
    return [int(run) if at % 2 else run for at, run in enumerate(_DIGITS.split(version))]


def without_text(notice: Result) -> Result:
    kept = {"id", "shared_id", "source", "version", "status", "event", "wire_rules", "received"}
    return Result(**notice.model_dump(include=kept))
