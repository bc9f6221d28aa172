"""Every published model and every change to the lexicon. Both logs only grow.

A model that is removed loses its file, and keeps its card and its place in the log.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator

from lstc.data.lexicon import Change, Entry
from lstc.data.model_card import Card
from lstc.data.taxonomy import Taxonomy
from lstc.data.value import Value, pack, unpack
from trevi.protocol.lexical import LiveModel
from trevi.servers.database import path_of, shrink
from trevi.servers.lexical.history import Publication

MIGRATIONS = (
    """
    CREATE TABLE log (id TEXT NOT NULL);
    INSERT INTO log VALUES (lower(hex(randomblob(8))));

    CREATE TABLE model_parts (
        model TEXT NOT NULL,
        part INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (model, part)
    );
    CREATE TABLE models (
        model TEXT PRIMARY KEY,
        language TEXT NOT NULL,
        card BLOB NOT NULL,
        taxonomy BLOB NOT NULL
    );
    CREATE TABLE publications (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        published_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        model TEXT NOT NULL REFERENCES models,
        is_rollback INTEGER NOT NULL
    );
    CREATE TABLE lexicon_changes (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER NOT NULL,
        key TEXT NOT NULL,
        entry BLOB
    );
    CREATE INDEX changes_by_key ON lexicon_changes (key)
    """,
)


class LexicalStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db, self.path = database, path_of(database)
        self.log_id: str = database.execute("SELECT id FROM log").fetchone()[0]

    def put_part(self, model: str, part: int, data: bytes) -> None:
        with self._db:
            self._db.execute("REPLACE INTO model_parts VALUES (?, ?, ?)", (model, part, data))

    def part(self, model: str, part: int) -> bytes | None:
        query = "SELECT data FROM model_parts WHERE model = ? AND part = ?"
        row = self._db.execute(query, (model, part)).fetchone()
        return row[0] if row else None

    def count_parts(self, model: str) -> int:
        query = "SELECT count(*) FROM model_parts WHERE model = ?"
        return int(self._db.execute(query, (model,)).fetchone()[0])

    def discard_parts(self, model: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM model_parts WHERE model = ?", (model,))

    def is_published(self, model: str) -> bool:
        """Whether the model has been published, and not removed since."""
        query = "SELECT 1 FROM models JOIN model_parts USING (model) WHERE model = ?"
        return self._db.execute(query, (model,)).fetchone() is not None

    def is_intact(self, model: str) -> bool:
        """Whether the stored file still matches its id, which is the start of its SHA-256."""
        digest = hashlib.sha256()
        query = "SELECT CAST(data AS BLOB) FROM model_parts WHERE model = ? ORDER BY part"
        for (data,) in self._db.execute(query, (model,)):
            digest.update(data)
        return digest.hexdigest().startswith(model)

    def card(self, model: str) -> Card:
        query = "SELECT card FROM models WHERE model = ?"
        return unpack(Card, self._db.execute(query, (model,)).fetchone()[0])

    def taxonomy(self, model: str) -> Taxonomy:
        query = "SELECT taxonomy FROM models WHERE model = ?"
        return unpack(Taxonomy, self._db.execute(query, (model,)).fetchone()[0])

    def publish(self, model: str, card: Card, taxonomy: Taxonomy) -> None:
        with self._db:
            row = model, card.language, pack(card), pack(taxonomy)
            self._db.execute("REPLACE INTO models VALUES (?, ?, ?, ?)", row)
            self._make_live(model, is_rollback=False)

    def roll_back(self, model: str) -> None:
        with self._db:
            self._make_live(model, is_rollback=True)

    def publications(self) -> list[Publication]:
        rows = self._db.execute(
            "SELECT model, published_at, is_rollback FROM publications ORDER BY number"
        ).fetchall()
        return [
            Publication(model, self.card(model), at, bool(back), not self.count_parts(model))
            for model, at, back in rows
        ]

    def count_publications(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM publications").fetchone()[0])

    def live_models(self) -> dict[str, LiveModel]:
        rows = self._db.execute(
            "SELECT language, model, max(number) FROM publications JOIN models USING (model) "
            "GROUP BY language"
        ).fetchall()
        return {language: LiveModel(id=model, card=self.card(model)) for language, model, _ in rows}

    def lexicon_version(self) -> int:
        query = "SELECT version FROM lexicon_changes ORDER BY position DESC LIMIT 1"
        row = self._db.execute(query).fetchone()
        return row[0] if row else 0

    def change_lexicon(self, changes: Iterable[Change]) -> int:
        """Commit the changes that alter the lexicon as one new version, and return their count."""
        version, count = self.lexicon_version() + 1, 0
        with self._db:
            for change in changes:
                if change.entry != self._packed_entry(change.key):
                    count += 1
                    self._db.execute(
                        "INSERT INTO lexicon_changes VALUES (NULL, ?, ?, ?)",
                        (version, change.key, change.entry),
                    )
        return count

    def lexicon_changes(self, after: int, limit: int) -> dict[int, Change]:
        rows = self._db.execute(
            "SELECT position, key, entry FROM lexicon_changes WHERE position > ? "
            "ORDER BY position LIMIT ?",
            (after, limit),
        )
        return {position: Change(key=key, entry=entry) for position, key, entry in rows}

    def forced_topics(self) -> set[str]:
        rows = self._db.execute(
            "SELECT entry, max(position) FROM lexicon_changes WHERE key GLOB 'force:*' GROUP BY key"
        )
        return {unpack(Entry, entry).topic or "" for entry, _ in rows if entry}

    def shrink(self) -> bool:
        return shrink(self._db)

    def _make_live(self, model: str, is_rollback: bool) -> None:
        query = "INSERT INTO publications (model, is_rollback) VALUES (?, ?)"
        self._db.execute(query, (model, is_rollback))

    def _packed_entry(self, key: str) -> bytes | None:
        query = "SELECT entry FROM lexicon_changes WHERE key = ? ORDER BY position DESC LIMIT 1"
        row = self._db.execute(query, (key,)).fetchone()
        return row[0] if row else None


def damaged_rows(database: sqlite3.Connection) -> Iterator[str]:
    store = LexicalStore(database)
    query = "SELECT model, CAST(card AS BLOB), CAST(taxonomy AS BLOB) FROM models"
    for model, card, taxonomy in database.execute(query).fetchall():
        is_whole = store.is_intact(model) or not store.count_parts(model)
        if not (is_whole and _reads_as(Card, card) and _reads_as(Taxonomy, taxonomy)):
            yield f"The model {model} is damaged; publish its file again, or remove it."
    query = "SELECT position, CAST(entry AS BLOB) FROM lexicon_changes WHERE entry NOT NULL"
    for position, entry in database.execute(query):
        if not _reads_as(Entry, entry):
            yield f"The lexicon's change {position} is damaged."


def _reads_as(kind: type[Value], packed: bytes) -> bool:
    try:
        unpack(kind, packed)
    except (ValueError, TypeError):
        return False
    return True
