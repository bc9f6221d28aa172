"""Leave the repeats out of a search: of each group, only the first story that passes is listed."""

import sqlite3

import numpy as np

from trevi.desk.candidates import Candidates, Seqs
from trevi.protocol.delivery import Skip

_GROUPS = {"duplicates": "family", "storyline": "storyline"}
_MAX_AHEAD = 200  # In doubt a story is listed: a repeat is a nuisance, but hidden news is a loss.


class Folding:
    def __init__(
        self, database: sqlite3.Connection, candidates: Candidates, skip: Skip | None
    ) -> None:
        members = _members(database, _GROUPS[skip]) if skip else np.zeros(0, dtype=np.int64)
        is_candidate = np.isin(members, candidates.seqs)
        self._members, self._groups = members[is_candidate], np.cumsum(members == 0)[is_candidate]
        self._starts = np.searchsorted(self._groups, self._groups)
        is_sure = ~np.isin(self._members, candidates.unsure)
        sure_before: Seqs = np.cumsum(is_sure) - is_sure
        repeats = self._members[sure_before > sure_before[self._starts]]
        self.seqs: Seqs = candidates.seqs[~np.isin(candidates.seqs, repeats)]
        """The candidates, less those that follow one of their group that is sure to pass."""

    def ahead_of(self, seq: int) -> list[int]:
        """It is a repeat if the matcher passes any of these."""
        for at in np.flatnonzero(self._members == seq):
            return list(map(int, self._members[self._starts[at] : at][:_MAX_AHEAD]))
        return []

    def count(self, seqs: Seqs) -> int:
        """How many would be listed if these candidates passed."""
        groups = self._groups[np.isin(self._members, seqs)]
        return len(seqs) - len(groups) + len(np.unique(groups))


def _members(database: sqlite3.Connection, column: str) -> Seqs:
    """Of the groups with several, each in the order of its index, and with a 0 between groups."""
    (seqs,) = database.execute(
        "SELECT group_concat(seqs, ',0,') FROM ("
        f"SELECT group_concat(seq) AS seqs FROM grouped INDEXED BY by_{column} "
        f"WHERE {column} IS NOT NULL GROUP BY {column} HAVING count(*) > 1)"
    ).fetchone()
    return np.fromstring(seqs or "", dtype=np.int64, sep=",")
