"""The Python client."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pydantic import ValidationError

from lstc.data.result import Result
from lstc.data.story import Story
from lstc.errors import StoryError, TreviError, first_fault
from lstc.formats.intake import MAX_STORY_BYTES, admit
from trevi.client.corrections import correct
from trevi.client.manager import SubscriptionManager
from trevi.client.retry import RetryingProxy
from trevi.client.subscription import Subscription
from trevi.deploy.home import Home
from trevi.protocol.codec import MAX_FRAME_BYTES
from trevi.protocol.delivery import Filter, Subscribe, skip_for
from trevi.protocol.parser import Feed
from trevi.protocol.proxy import SharedProxy

STORIES_A_FEED = MAX_FRAME_BYTES // MAX_STORY_BYTES - 1


class Client:
    """A connection to the deployment in `home`: by default TREVI_HOME, or the user's own.

    With `key`, a file from `trevi keys add`, it needs no home and may be on any host.
    Use one client in each thread.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        key: str | os.PathLike[str] | None = None,
    ) -> None:
        self._home = Home(home, key)
        self._feeder: RetryingProxy | None = None
        self._editor: RetryingProxy | None = None
        self._subscriber = SharedProxy(lambda: self._home.proxy("subscribe"))
        self._subscriptions: list[Subscription] = []

    @property
    def subscriptions(self) -> SubscriptionManager:
        """The durable subscriptions: all of them with an admin's key, and otherwise its own."""
        return SubscriptionManager(self._admin(), self._home.subscriber_key())

    def feed(self, stories: Iterable[Story | Mapping[str, Any]] | Story | Mapping[str, Any]) -> int:
        """Send one story or many, and return their number once all are safely on disk.

        A list goes in batches. From an iterator, each story goes as soon as it is produced.
        Bad stories raise StoryError at the end, after the good ones have gone through.
        """
        if isinstance(stories, str | os.PathLike):
            raise StoryError("feed takes stories, not a file; pass it lstc.read_stories(file).")
        many = [stories] if isinstance(stories, Story | Mapping) else stories
        size = STORIES_A_FEED if isinstance(many, Sequence) else 1
        batch: list[Story] = []
        faults: list[str] = []
        fed = 0
        for number, record in enumerate(many, start=1):
            try:
                batch.append(admit(record))
            except StoryError as error:
                faults.append(f"Story {number}: {error}")
            if len(batch) == size:
                fed += self._send(batch, faults)
                batch = []
        fed += self._send(batch, faults) if batch else 0
        if faults:
            raise StoryError(f"{faults[0]} ({len(faults)} refused, {fed} acknowledged).")
        return fed

    def subscribe(
        self,
        name: str | None = None,
        *,
        query: str | None = None,
        topics: Iterable[str] = (),
        entities: Iterable[str] = (),
        not_topics: Iterable[str] = (),
        not_entities: Iterable[str] = (),
        min_score: float | None = None,
        no_duplicates: bool = False,
        first_of_storyline: bool = False,
        from_start: bool = False,
        replace: bool = False,
        count: int | None = None,
        idle: float | None = None,
    ) -> Subscription:
        """Start a subscription now, and return it to be iterated over.

        A story must match the `query`, if there is one, and pass every other option.
        `no_duplicates` leaves out copies of what it was sent, and `first_of_storyline` all but
        the first story of each storyline.
        With a `name` it is durable, and carries on where it was. Iteration ends after `count`
        results, or after `idle` seconds without one; with neither, it goes on for ever.
        """
        try:
            wanted = Filter(
                topics=_listed(topics),
                entities=_listed(entities),
                not_topics=_listed(not_topics),
                not_entities=_listed(not_entities),
                min_score=min_score,
            )
            stated = None if wanted == Filter() else wanted
            request = Subscribe(
                name=name,
                filter=stated,
                query=query,
                skip=skip_for(no_duplicates, first_of_storyline),
                from_start=from_start,
                replace=replace,
            )
        except ValidationError as error:
            raise TreviError(f"Cannot subscribe: {first_fault(error)}.") from None
        self._subscriptions.append(Subscription(self._home, request, count, idle, self._subscriber))
        return self._subscriptions[-1]

    def correct(
        self,
        story_id: str,
        *,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        source: str | None = None,
    ) -> Result:
        """Correct a delivered story's topics, by code or label, and return its result.

        Subscribers get a `retag`, and `trevi retrain` learns from it. It needs an admin key.
        """
        return correct(self._admin(), story_id, source, _listed(add), _listed(remove)).result

    def close(self) -> None:
        for retrying in filter(None, [self._feeder, self._editor]):
            retrying.proxy.close()
        while self._subscriptions:
            self._subscriptions.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _admin(self) -> RetryingProxy:
        self._editor = self._editor or RetryingProxy(self._home, "admin")
        return self._editor

    def _send(self, batch: list[Story], faults: list[str]) -> int:
        self._feeder = self._feeder or RetryingProxy(self._home, "feed")
        receipts = self._feeder.call(Feed(stories=[story.to_record() for story in batch])).receipts
        answers = zip(batch, receipts, strict=True)
        faults += [f"Story {story.id!r}: {it.error}" for story, it in answers if it.error]
        return sum(receipt.error is None for receipt in receipts)


def _listed(words: Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)
