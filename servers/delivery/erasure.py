"""Erase a killed story's text from the archive's file, a few events at a time."""

import contextlib
import time
from collections.abc import Iterator

from lstc.data.result import Result
from trevi.servers.checksums import DamagedRowError, seal, unseal
from trevi.servers.kills import without_quotes
from trevi.servers.storage.database import Database
from trevi.servers.tags import Tags

_SLICE_S = 0.01
_A_SLICE = 200


def delete_result(database: Database, seq: int) -> None:
    """The event stays in the log, without its text."""
    database.execute(
        "UPDATE log SET size = size - (SELECT coalesce(sum(length(result)), 0) "
        "FROM results JOIN events USING (seq) WHERE seq = ? AND status = 'usable')",
        (seq,),
    )
    database.execute("DELETE FROM results WHERE seq = ?", (seq,))


class Eraser:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._wal_has_killed_text = True  # It may, after a crash.

    def condemn(self, story: int, kill: Result) -> Result:
        """In the kill's transaction, list what must go. Return the kill as it may be stored."""
        self._db.execute(
            "INSERT INTO erasures SELECT seq FROM events WHERE story = ? AND status = 'usable' "
            "ON CONFLICT DO NOTHING",
            (story,),
        )
        self._wal_has_killed_text = True
        return without_quotes(kill, self._latest_versions(story))

    def erase_some(self) -> bool:
        """Whether more is left."""
        query = "SELECT seq FROM erasures ORDER BY seq LIMIT ?"
        condemned = self._db.execute(query, (_A_SLICE,)).fetchall()
        end = time.monotonic() + _SLICE_S
        with self._db:
            for (seq,) in condemned:
                self._erase(seq)
                self._wal_has_killed_text = True
                if time.monotonic() > end:
                    break
        if self._db.execute(query, (1,)).fetchone():
            return True
        if self._wal_has_killed_text:
            self._wal_has_killed_text = not self._db.empty_wal()
        return False

    def finish(self) -> None:
        """Before the server stops."""
        while self.erase_some():
            pass
        if self._db.execute("SELECT 1 FROM events WHERE status != 'usable' LIMIT 1").fetchone():
            self._db.scrub()

    def _erase(self, seq: int) -> None:
        delete_result(self._db, seq)
        (stored,) = self._db.execute("SELECT tags FROM events WHERE seq = ?", (seq,)).fetchone()
        try:
            tags = seal(unseal(Tags, stored).hashed())
        except DamagedRowError:
            tags = b""  # Still damaged, so that every filter passes the kill.
        self._db.execute("UPDATE events SET tags = ? WHERE seq = ?", (tags, seq))
        self._db.execute("DELETE FROM erasures WHERE seq = ?", (seq,))

    def _latest_versions(self, story: int) -> Iterator[Result]:
        query = (
            "SELECT result FROM events JOIN results USING (seq) "
            "WHERE story = ? AND status = 'usable' ORDER BY seq DESC LIMIT 3"
        )
        for (stored,) in self._db.execute(query, (story,)).fetchall():
            with contextlib.suppress(DamagedRowError):  # It is about to go.
                yield unseal(Result, stored)
