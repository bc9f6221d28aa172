"""Match each event once, as it is released, against all durable subscriptions."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lstc.data.result import Result
from lstc.query import EVERYTHING, Query, QueryError, QueryIndex, StoryDocument, topics_wanted
from lstc.query.cost import MAX_PLACED_WORDS, by_keys_alone, is_costly
from trevi.protocol.queries import query_tree
from trevi.protocol.steps import Steps, run_to_end
from trevi.servers.checksums import DamagedRowError, unseal
from trevi.servers.delivery.alerts.turns import TurnQueue
from trevi.servers.delivery.loading import Loading
from trevi.servers.delivery.new_event import NewEvent
from trevi.servers.delivery.routing.recipients import RecipientLists, Recipients
from trevi.servers.delivery.routing.subscription_store import SubscriptionStore
from trevi.servers.delivery.routing.subscriptions import DurableSubscription
from trevi.servers.storage.database import Database, execute_batch

_MAX_SAMPLE = 500
_SUBSCRIPTIONS_A_SAMPLED_STORY = 50  # With few, a sample would cost more than it saves.
_LOADED_A_STEP = 100
_BYTES_A_STEP = 20_000


class Router:
    """After a start it loads the subscriptions in steps, so that pulls are answered meanwhile."""

    def __init__(self, database: Database) -> None:
        self._db, self._store = database, SubscriptionStore(database)
        self.lists = RecipientLists(database)
        self.turns = TurnQueue(database)
        self.wanted_topics: dict[str, set[str]] = defaultdict(set)
        """The names of the subscriptions that ask for each topic."""
        self.damaged: set[str] = set()
        self._index: QueryIndex[int] = QueryIndex()
        self._costly: dict[int, Query] = {}
        """The index has only a looser form of these. Their own pulls do the rest."""
        self._dispatched: set[int] = set()
        self._filed: dict[str, tuple[int, tuple[str, ...]]] = {}
        """By name, each subscription's number and topics."""
        self.loading = Loading(self._load)

    def add(self, it: DurableSubscription, query: Query) -> None:
        """It replaces any of that name."""
        self.remove(it.name)
        number, options = it.selection.number, it.selection.filter.topics
        topics = tuple(options)
        if "topic:" in (it.selection.query or "").lower():
            topics += tuple(topics_wanted(query).difference(map(str.casefold, options)))
        self._filed[it.name] = number, topics
        for topic in topics:
            self.wanted_topics[topic].add(it.name)
        if it.destination:
            self._dispatched.add(number)
        # Each word takes a character at least, and most queries are too short to be worth a look.
        if len(it.selection.query or "") > MAX_PLACED_WORDS and is_costly(query):
            self._costly[number] = query
            self._index.add(number, by_keys_alone(query))
        elif query is not EVERYTHING or it.destination:  # Who pulls everything needs no list.
            self._index.add(number, query)

    def remove(self, name: str) -> None:
        self.damaged.discard(name)
        number, topics = self._filed.pop(name, (0, ()))
        self._index.remove(number)
        self._costly.pop(number, None)
        self._dispatched.discard(number)
        for topic in topics:
            self.wanted_topics[topic].discard(name)
            if not self.wanted_topics[topic]:
                del self.wanted_topics[topic]

    def query(self, number: int) -> Query | None:
        return self._costly.get(number) or self._index.get(number)

    def route(self, events: Sequence[NewEvent]) -> None:
        """Before they are stored, list whoever each matches, and whoever got its story earlier."""
        run_to_end(self.loading.steps())
        before = self._earlier(it.story for it in events if not it.is_first)
        lists = {}
        for event in events:
            seq, earlier = event.seq, before.get(event.story)
            numbers = set(earlier.numbers if earlier else ())
            if self._index and (event.result.status == "usable" or earlier is None):
                numbers.update(self._index.match(StoryDocument(event.unpacked())))
            lists[seq] = Recipients(earlier.since if earlier else seq, numbers)
        self.lists.put(lists)
        if self._dispatched:
            self.turns.wake(lists, self._dispatched)

    def _earlier(self, stories: Iterable[int]) -> dict[int, Recipients]:
        """Who got each story's last event, if a version has gone out before."""
        query = (
            "SELECT story, (SELECT max(seq) FROM events WHERE story = it.story) FROM stories AS it "
            "WHERE story IN ({rows}) AND EXISTS ("
            "SELECT 1 FROM events WHERE story = it.story AND status = 'usable')"
        )
        last = dict(execute_batch(self._db, query, zip(stories)))
        lists = self.lists.get(last.values())
        return {story: lists.get(seq) or Recipients(0, ()) for story, seq in last.items()}

    def _load(self) -> Steps[None]:
        size = min(_MAX_SAMPLE, self._store.count() // _SUBSCRIPTIONS_A_SAMPLED_STORY)
        query = "SELECT seq FROM results ORDER BY seq DESC LIMIT ?"
        for sampled in self._db.execute(query, (size,)).fetchall():
            row = self._db.execute("SELECT result FROM results WHERE seq = ?", sampled).fetchone()
            with contextlib.suppress(DamagedRowError):  # Whoever needs it will report it.
                self._index.learn(StoryDocument(unseal(Result, row and row[0])))
            yield
        name = ""
        # Each step reads afresh, since any may have been changed or removed since the last.
        while some := self._store.some(name, _LOADED_A_STEP, _BYTES_A_STEP):
            for it in some:
                try:
                    self.add(it, query_tree(it.selection.filter, it.selection.query))
                except QueryError:
                    self.damaged.add(it.name)
                if it.is_damaged:
                    self.damaged.add(it.name)
            name = some[-1].name
            yield
