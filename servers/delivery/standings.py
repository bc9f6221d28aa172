"""Where each story's standing is stored, with the digests of all that has been filed."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from lstc.data.signature import Signature
from lstc.data.story import identity
from trevi.protocol.delivery import PackedResult
from trevi.servers.delivery.embargo_check import Identity
from trevi.servers.delivery.rules import ReleaseDecision, Standing
from trevi.servers.storage.database import Database, execute_batch

_STANDING = ", ".join(Standing._fields)
_PUT = (
    f"INSERT INTO stories (story, source, id, {_STANDING}, digest) VALUES {{rows}} "
    "ON CONFLICT (story) DO UPDATE SET digest = coalesce(excluded.digest, stories.digest), "
    + ", ".join(f"{column} = excluded.{column}" for column in Standing._fields)
)


class KnownStory(NamedTuple):
    number: int = 0
    """0 for one that is new."""
    standing: Standing = Standing()


_UNKNOWN = KnownStory()


class Ruling(NamedTuple):
    """A version, and what is to be done with it."""

    story: int
    """0 for one that has no number yet."""
    decision: ReleaseDecision
    result: PackedResult
    signature: Signature | None
    digest: str | None = None
    """If the version is now its story's latest."""


class Standings:
    """It commits nothing."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, stories: Collection[Identity]) -> list[KnownStory]:
        query = f"SELECT source, id, story, {_STANDING} FROM stories WHERE id IN ({{rows}})"
        rows = execute_batch(self._db, query, zip({shared_id for _, shared_id in stories}))
        found = {row[:2]: KnownStory(row[2], Standing(*row[3:])) for row in rows}
        return [found.get(story) or _UNKNOWN for story in stories]

    def put(self, rulings: Sequence[Ruling]) -> list[int]:
        """Return their stories' numbers."""
        (last,) = self._db.execute("SELECT coalesce(max(story), 0) FROM stories").fetchone()
        numbers = [it.story or (last := last + 1) for it in rulings]
        rows, version_ids = [], []
        for number, ruling in zip(numbers, rulings, strict=True):
            source, shared_id = identity(ruling.result)
            rows.append((number, source, shared_id, *ruling.decision.standing, ruling.digest))
            if ruling.result.id != shared_id:
                version_ids.append((ruling.result.id, number))
        execute_batch(self._db, _PUT, rows)
        query = "INSERT INTO version_ids VALUES {rows} ON CONFLICT DO NOTHING"
        execute_batch(self._db, query, version_ids)
        return numbers

    def remember(self, digests: Iterable[str]) -> set[str]:
        """Return those that are new."""
        query = "INSERT INTO digests VALUES {rows} ON CONFLICT DO NOTHING RETURNING digest"
        return {digest for (digest,) in execute_batch(self._db, query, zip(digests))}
