"""The log of events, and what is remembered of each story."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, islice

from lstc.data.correction import TopicEdits, Undo
from lstc.data.result import Result
from lstc.data.signature import Signature
from lstc.data.story import Story, digest, identity, story_fields
from trevi.protocol.delivery import Arrival, PackedResult
from trevi.protocol.errors import RefusedError
from trevi.protocol.steps import Steps
from trevi.servers.checksums import DamagedRowError, is_sealed, is_sound, seal, unseal
from trevi.servers.delivery.correctable import check_undoable, correctable, the_one_meant
from trevi.servers.delivery.correction_store import CorrectionStore
from trevi.servers.delivery.damage import DamageReports
from trevi.servers.delivery.embargo_check import Identity
from trevi.servers.delivery.erasure import Eraser
from trevi.servers.delivery.grouper import Grouper, WindowSize
from trevi.servers.delivery.latest import LatestVersions
from trevi.servers.delivery.log_writer import LogWriter
from trevi.servers.delivery.new_event import NewEvent
from trevi.servers.delivery.references import References
from trevi.servers.delivery.retention import Retention
from trevi.servers.delivery.routing.log_reader import LogReader
from trevi.servers.delivery.routing.router import Router
from trevi.servers.delivery.rules import ReleaseDecision, Standing, judge, release, without_text
from trevi.servers.delivery.standings import Ruling, Standings
from trevi.servers.packing import packed, unpacked
from trevi.servers.storage.database import MAX_KEY_BYTES, Database, can_index_ids, execute_batch
from trevi.servers.storage.paging import rows_after
from trevi.servers.tracing import trace

_log = logging.getLogger(__name__)
_MAX_TRIMMED = 500


class Archive:
    def __init__(self, database: Database, window: WindowSize | None = None) -> None:
        self._db = self.database = database
        database.prepare_for_stories()
        self.log_id: str = database.execute("SELECT id FROM log").fetchone()[0]
        self.damage = DamageReports(database)
        self.corrections = CorrectionStore(database, self.damage)
        self.router = Router(database)
        self.reader = LogReader(database, self.damage, self.router)
        self.latest = LatestVersions(database, self.reader)
        self.eraser = Eraser(database)
        self.grouper = Grouper(database, window or WindowSize())
        self._standings = Standings(database)
        self.writer = LogWriter(database, self.grouper, self.router, self.reader)

    def load_some(self) -> bool:
        """Whether more must be loaded before an event can be released."""
        return self.router.loading.some() or self.grouper.loading.some()

    def loading(self) -> Steps[None]:
        while self.load_some():
            yield

    def tail(self) -> int:
        return self.reader.tail()

    def count_held(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM held").fetchone()[0])

    def file(self, arrivals: Sequence[Arrival], now: float, surely: float) -> None:
        """Commit the results together, leaving out repeats. Embargoes go by the time `surely`."""
        for arrival in arrivals:
            self._check(arrival.result)
        outcomes: dict[str, list[str]] = defaultdict(list)
        with self.grouper.transaction():
            for run in References(self._db).resolved(arrivals):
                for batch in _one_of_each_story(run):
                    for arrival, outcome in self._file(batch, now, surely):
                        outcomes[outcome].append(arrival.result.id)
        for outcome, story_ids in outcomes.items():
            trace(outcome, story_ids)

    def due(self, now: float, skip: int, limit: int) -> list[tuple[str, str]]:
        """The stories whose embargo has ended."""
        query = (
            "SELECT source, id FROM held JOIN stories USING (story) "
            "WHERE release_at <= ? ORDER BY release_at, story LIMIT ? OFFSET ?"
        )
        return self._db.execute(query, (now, limit, skip)).fetchall()

    def release_held(self, stories: Collection[Identity], now: float) -> None:
        numbers = [it.number for it in self._standings.get(stories)]
        query = "DELETE FROM held WHERE story IN ({rows}) RETURNING story, result, signature"
        with self.grouper.transaction():
            rows = execute_batch(self._db, query, zip(numbers))
            held = list(self._sound_held(sorted(rows, key=lambda row: numbers.index(row[0]))))
            known = self._standings.get([identity(result) for result, _ in held])
            rulings = [
                Ruling(story, release(standing), packed(result), signature)
                for (story, standing), (result, signature) in zip(known, held, strict=True)
            ]
            self._carry_out(rulings, now)
        trace("Released", (it.result.id for it in rulings))

    def give_back_held(self) -> list[Story]:
        """Forget the embargoed copy, so that it can be fed again."""
        with self._db:
            rows = self._db.execute("DELETE FROM held RETURNING story, result, NULL").fetchall()
            held = [Story(**story_fields(result)) for result, _ in self._sound_held(sorted(rows))]
            self._db.executemany("DELETE FROM digests WHERE digest = ?", zip(map(digest, held)))
        return held

    def find(self, story_id: str, source: str | None) -> tuple[int, Result]:
        """The number and the latest result of a story that may be corrected."""
        query = (
            "SELECT source, story FROM stories WHERE story IN (SELECT story FROM stories "
            "WHERE id = ?1 UNION SELECT story FROM version_ids WHERE id = ?1) "
            # Within a source, a story's id wins over another's version's.
            "ORDER BY id = ?1, story"
        )
        story = the_one_meant(story_id, source, dict(self._db.execute(query, (story_id,))))
        seq, packed, *standing = self._db.execute(
            "SELECT seq, coalesce(results.result, corrections.result), "
            "version, stamp, stories.status, embargo, released FROM stories "
            "LEFT JOIN events USING (story) LEFT JOIN results USING (seq) "
            "LEFT JOIN corrections USING (story) WHERE story = ? ORDER BY seq DESC LIMIT 1",
            (story,),
        ).fetchone()
        try:
            latest = unseal(Result, packed).model_copy(update={"seq": seq}) if packed else None
        except DamagedRowError:
            self.reader.event(seq)  # Which reports it.
            raise RefusedError(
                "invalid", f"The story {story_id!r:.100} is damaged in the archive; feed it again."
            ) from None
        return story, correctable(story_id, Standing(*standing), latest)

    def correct(
        self, story: int, latest: Result, edits: TopicEdits, now: float
    ) -> tuple[Result, Undo | None]:
        """Store the decision and, if it changes the result, release a retag."""
        with self._db:
            earlier = self.corrections.decision(story)
            learnt = self.corrections.topics(story)
        if (decision := earlier.then(edits)) == earlier:
            return latest, None
        with self._db:
            corrected = self._retag(story, latest, decision.applied_to(latest), now)
            self.corrections.put(story, decision, [it.topic for it in corrected.topics], corrected)
        trace("Corrected", [corrected.id])
        return corrected, Undo(
            seq=corrected.seq,
            after=decision,
            before=earlier,
            learnt=learnt,
            topics=latest.topics,
            suppressed=latest.suppressed,
            no_topic=latest.no_topic,
        )

    def undo(self, story: int, latest: Result, undo: Undo, now: float) -> Result:
        """Take the story's last correction back."""
        with self._db:
            check_undoable(latest, self.corrections.decision(story), undo)
            restored = self._retag(story, latest, undo.applied_to(latest), now)
            self.corrections.put(story, undo.before, undo.learnt, restored)
        trace("Corrected", [restored.id])
        return restored

    def trim(self, retention: Retention, now: float) -> bool:
        """Remove some of the oldest stories' text, and return whether there was any to remove.

        Kills and withholds stay, without theirs.
        """
        horizon, stored = self._db.execute("SELECT horizon, size FROM log").fetchone()
        oldest = rows_after(
            self._db,
            "SELECT seq, released_at, length(result) FROM events JOIN results USING (seq) "
            "WHERE seq > ? AND status = 'usable' ORDER BY seq",
            horizon,
        )
        cut = retention.expired(islice(oldest, _MAX_TRIMMED), stored, now)
        if cut is None:
            return False
        stretch, within = (horizon, cut[0]), "seq > ? AND seq <= ?"
        query = f"SELECT seq FROM events WHERE {within} AND status != 'usable'"
        notices = [
            (seq, seal(without_text(self.reader.event(seq))))
            for (seq,) in self._db.execute(query, stretch).fetchall()
        ]
        self.reader.horizon.cache_clear()
        with self._db:
            self._db.execute(f"DELETE FROM results WHERE {within}", stretch)
            self._db.executemany("INSERT INTO results VALUES (?, ?)", notices)
            self.router.lists.trim(*stretch)
            self._db.execute("DELETE FROM damage WHERE kind = 'result' AND key <= ?", cut[:1])
            self._db.execute("UPDATE log SET horizon = ?, size = ?", cut)
        return True

    def shrink(self) -> bool:
        return self._db.shrink()

    def _check(self, result: PackedResult) -> None:
        if not (is_sealed(result.content) and is_sealed(result.tags)):
            raise RefusedError(
                "malformed",
                f"The result {result.id!r:.60} is not sealed; send it by `deliver`.",
            )
        if not can_index_ids(self._db, result):
            raise RefusedError(
                "invalid",
                f"The id {result.id!r:.60} and its source take over {MAX_KEY_BYTES:,} bytes; "
                "feed the story with a shorter one.",
            )

    def _retag(self, story: int, latest: Result, wanted: Result, now: float) -> Result:
        if wanted == latest:
            return latest
        event = NewEvent(story, self.writer.next_seq(), "retag", packed(wanted))
        self.writer.append([event], now)
        return wanted.model_copy(update={"event": event.kind, "seq": event.seq})

    def _sound_held(
        self, rows: list[tuple[int, bytes, bytes | None]]
    ) -> Iterator[tuple[Result, Signature | None]]:
        for story, stored, signature in rows:
            if result := self.damage.read(Result, stored, "held", story, story):
                yield (
                    result,
                    unseal(Signature, signature) if is_sound(Signature, signature) else None,
                )

    def _file(self, batch: list[Arrival], now: float, surely: float) -> list[tuple[Arrival, str]]:
        """Say what became of each."""
        new = self._standings.remember(it.result.digest for it in batch)
        known = self._standings.get([identity(it.result) for it in batch])
        rulings, outcomes = [], []
        for arrival, (story, standing) in zip(batch, known, strict=True):
            result = arrival.result
            if result.digest in new:
                decision = judge(standing, arrival, surely)
                latest = result.digest if decision.supersedes else None
                rulings.append(Ruling(story, decision, result, arrival.signature, latest))
                outcomes.append((arrival, _outcome(decision)))
                continue
            if result.status == "withheld" and standing.status == "usable":
                _log.warning("A repeated withhold left %r live; raise its version.", result.id)
            outcomes.append((arrival, "Dropped as a repeat"))
        self._carry_out(rulings, now)
        return outcomes

    def _carry_out(self, rulings: list[Ruling], now: float) -> None:
        """No two are of one story."""
        if not rulings:
            return
        superseded = [it.story for it in rulings if it.story and it.decision.supersedes]
        execute_batch(self._db, "DELETE FROM held WHERE story IN ({rows})", zip(superseded))
        self.damage.superseded(superseded)
        corrections = self.corrections.decisions(it.story for it in rulings if it.story)
        held, events, seqs = [], [], count(self.writer.next_seq())
        for story, ruling in zip(self._standings.put(rulings), rulings, strict=True):
            decision, result, signature = ruling.decision, ruling.result, ruling.signature
            if decision.hold:
                sealed = result.content, signature and seal(signature)
                held.append((story, decision.standing.embargo, *sealed))
            if decision.release:
                if result.status != "usable" or story in corrections:
                    result = packed(self._edited(story, ruling, corrections.get(story)))
                events.append(NewEvent(story, next(seqs), decision.release, result, signature))
        execute_batch(self._db, "INSERT INTO held VALUES {rows}", held)
        # A notice may go out without its text, and come back.
        self._standings.remember(it.result.digest for it in events if it.result.status != "usable")
        self.writer.append(events, now)

    def _edited(self, story: int, ruling: Ruling, correction: TopicEdits | None) -> Result:
        """A notice or a corrected story, as it goes out."""
        result = unpacked(ruling.result).model_copy(update={"event": ruling.decision.release})
        if ruling.decision.is_secret:
            result = without_text(result)
        if result.status == "canceled":
            result = self.eraser.condemn(story, result)
        return result if correction is None else self.corrections.follow(story, correction, result)


def _one_of_each_story(arrivals: Iterable[Arrival]) -> Iterator[list[Arrival]]:
    """Batches, in order. A story's next version is judged by what its last one has stored."""
    batch: dict[Identity, Arrival] = {}
    for arrival in arrivals:
        if (story := identity(arrival.result)) in batch:
            yield list(batch.values())
            batch.clear()
        batch[story] = arrival
    if batch:
        yield list(batch.values())


def _outcome(decision: ReleaseDecision) -> str:
    if decision.release or decision.hold:
        return "Released" if decision.release else "Held under embargo"
    return "Withheld" if decision.supersedes else "Dropped as outdated or killed"
