"""The delivery server's methods."""

import functools
import itertools
from collections.abc import Callable

from lstc.data.correction import TopicEdits
from trevi.protocol import delivery as messages
from trevi.protocol.delivery import Claim, Cursor, Page, Subscribed
from trevi.protocol.destinations import SendingPolicy
from trevi.protocol.errors import RefusedError
from trevi.protocol.message import Done, Packed
from trevi.protocol.steps import Steps
from trevi.servers.delivery.alerts.dispatching import Dispatching
from trevi.servers.delivery.alerts.management import Management
from trevi.servers.delivery.archive import Archive
from trevi.servers.delivery.clock_guard import ClockGuard
from trevi.servers.delivery.damage import describe
from trevi.servers.delivery.embargo_check import Identity
from trevi.servers.delivery.retention import Retention
from trevi.servers.delivery.routing.subscription_store import SubscriptionStore
from trevi.servers.delivery.routing.subscriptions import (
    DAMAGED,
    DurableSubscription,
    asked_for,
    check_access,
    check_claim,
    connect,
    selection_for,
)
from trevi.servers.packing import arrivals
from trevi.servers.server_loop import Caller, Server

_RELEASED_A_SLICE = 100
_PAUSE_S = 0.003  # Between two slices of a chore, so that requests get their turn.
_DAMAGE_SHOWN = 10
_SUBSCRIPTIONS_SHOWN = 1_000
_QUERY_SHOWN = 1_000
_NAMES_A_TOPIC = 20
_MAX_LISTED_BYTES = 2 * 2**20


class DeliveryServer(Server):
    def __init__(
        self,
        archive: Archive,
        register: SubscriptionStore,
        clock: ClockGuard,
        retention: Retention | None = None,
        cleared: Callable[[list[Identity]], list[Identity] | None] = list,
        policy: Callable[[], SendingPolicy] = SendingPolicy,
    ) -> None:
        super().__init__(archive.database)
        self._archive = archive
        self._router = archive.router
        self._register = register
        self._clock = clock
        self._retention = retention or Retention()
        self._cleared = cleared
        self._not_cleared = 0
        self._dispatching = Dispatching(archive, register, lambda: clock.now().likeliest)
        self.handlers += [Management(archive, register, policy), self._dispatching]

    def deliver(self, request: messages.Deliver, caller: Caller) -> Steps[Done]:
        packed = messages.DeliverPacked(results=arrivals(request.results))
        return self.deliver_packed(packed, caller)

    def deliver_packed(self, request: messages.DeliverPacked, caller: Caller) -> Steps[Done]:
        yield from self._archive.loading()
        now = self._clock.now()
        self._archive.file(request.results, now.likeliest, now.earliest)
        return Done()

    def subscribe(self, request: messages.Subscribe, caller: Caller) -> Subscribed:
        asked = asked_for(request)
        query = asked.tree()
        if request.name is None:
            start = self._cursor(0 if request.from_start else self._archive.tail())
            repeats = asked.repeats(start.seq)
            return Subscribed(filter=asked.filter, query=asked.query, cursor=start, repeats=repeats)
        self._register.check_name(request.name)
        stored = self._register.get(request.name)
        with self._register.transaction():
            durable = self._register.put(
                connect(stored, request, caller.peer.key, self._archive.tail())
            )
        if stored is None or stored.is_damaged or durable.selection != stored.selection:
            self._router.add(durable, query)
        return Subscribed(
            filter=durable.selection.filter,
            query=durable.selection.query,
            repeats=durable.selection.repeats(durable.start),
            cursor=self._cursor(durable.seq),
            claim=Claim(name=durable.name, token=durable.token),
        )

    def pull(self, request: messages.Pull, caller: Caller) -> Steps[Page | Packed | None]:
        after, reader = self._position(request.cursor), self._archive.reader
        durable = self._claimed(request.claim, caller) if request.claim else None
        wanted = selection_for(request, durable)
        former = functools.partial(self._register.former, durable.name) if durable else None

        def due_again() -> int | None:
            letters = self._register.dead_letters
            return letters.next_due(durable.name) if durable and request.retries else None

        if durable and durable.is_paused:
            return None if caller.can_wait else Page(events=[], cursor=request.cursor, more=False)
        if not wanted.number:
            reader.check(wanted)
        after = reader.skip(after, wanted)
        if after == self._archive.tail() and caller.can_wait and not due_again():
            return None
        retried = (yield from reader.explained(due, wanted)) if (due := due_again()) else None
        events, seq = yield from reader.read(after, wanted, former, request.limit)
        page = Page(
            events=[],
            cursor=self._cursor(seq),
            more=seq < self._archive.tail(),
            again=retried if due == due_again() else None,
            released=[it.released_at for it in events],
            horizon=reader.horizon(),
        )
        return Packed.of(page, "events", [it.content for it in events])

    def ack(self, request: messages.Ack, caller: Caller) -> Done:
        seq, durable = self._position(request.cursor), self._claimed(request.claim, caller)
        if seq > durable.seq:
            with self._register.transaction():
                self._register.move(durable.name, seq)
        return Done()

    def withdrawn(self, request: messages.IsWithdrawn, caller: Caller) -> messages.Withdrawn:
        return messages.Withdrawn(
            withdrawn=self._archive.reader.is_withdrawn(self._position(request.cursor))
        )

    def set_aside(self, request: messages.SetAside, caller: Caller) -> Done:
        seq, durable = self._position(request.cursor), self._claimed(request.claim, caller)
        with self._register.transaction():
            self._register.dead_letters.put(durable.name, seq, request.reason)
        return Done()

    def parked(self, request: messages.ListRefused, caller: Caller) -> messages.Refusals:
        refused = self._register.dead_letters.listed(request.after)
        return messages.Refusals(stories=refused or self._archive.damage.listed(request.after))

    def retry(self, request: messages.RetryRefused, caller: Caller) -> messages.Retried:
        with self._register.transaction():
            count = self._register.dead_letters.retry(request)
            self._router.turns.wake_for_retries()
        return messages.Retried(count=count)

    def find(self, request: messages.FindStory, caller: Caller) -> messages.Found:
        _, result = self._archive.find(request.id, request.source)
        return messages.Found(result=result, added=self._archive.corrections.added_topics())

    def correct(self, request: messages.Correct, caller: Caller) -> Steps[messages.Corrected]:
        yield from self._archive.loading()
        story, latest = self._archive.find(request.id, request.source)
        now = self._clock.now().likeliest
        if request.undo:
            result, undo = self._archive.undo(story, latest, request.undo, now), None
        else:
            edits = TopicEdits(add=request.add, remove=request.remove)
            result, undo = self._archive.correct(story, latest, edits, now)
        return messages.Corrected(result=result, retagged=result.seq != latest.seq, undo=undo)

    def corrections(
        self, request: messages.ListCorrections, caller: Caller
    ) -> messages.Corrections:
        page = self._archive.corrections.page(request.after)
        position = max(page, default=request.after)
        return messages.Corrections(corrections=list(page.values()), position=position)

    def latest(self, request: messages.ListLatest, caller: Caller) -> messages.Latest:
        return self._archive.latest.page(
            self._archive.tail() + 1 if request.before is None else request.before
        )

    def withdrawn_stories(
        self, request: messages.FindWithdrawn, caller: Caller
    ) -> messages.WithdrawnStories:
        found = filter(self._archive.latest.is_withdrawn, request.stories)
        return messages.WithdrawnStories(stories=list(found))

    def unsubscribe(self, request: messages.Unsubscribe, caller: Caller) -> Done:
        stored = self._register.get(request.name)
        check_access(stored, request.name, caller.peer.key, "admin" in caller.roles)
        with self._register.transaction():
            self._register.remove(request.name)
        self._router.remove(request.name)
        return Done()

    def status(
        self, request: messages.GetDeliveryStatus, caller: Caller
    ) -> messages.DeliveryStatus:
        subscriptions = self._register.some(request.after, _SUBSCRIPTIONS_SHOWN, _MAX_LISTED_BYTES)
        names = {it.name for it in subscriptions if it.is_damaged}
        names.update(itertools.islice(self._router.damaged, _DAMAGE_SHOWN))
        damage, damaged = self._archive.damage, list(map(DAMAGED.format, sorted(names)))
        damaged += [describe(it.id, it.reason) for it in damage.listed(limit=_DAMAGE_SHOWN)]
        failing, failing_count = self._register.failing()
        return messages.DeliveryStatus(
            tail=self._cursor(self._archive.tail()),
            embargoed=self._archive.count_held(),
            parked=self._register.dead_letters.count() + damage.count(),
            subscriptions=[
                messages.SubscriptionStatus(
                    name=it.name,
                    filter=it.selection.filter,
                    query=it.selection.query and it.selection.query[:_QUERY_SHOWN],
                    seq=it.seq,
                )
                for it in sorted(subscriptions, key=lambda it: it.name)
            ],
            subscription_count=self._register.count(),
            clock=self._clock.now().doubt(),
            damaged=damaged[:_DAMAGE_SHOWN] or None,
            failing=failing,
            failing_count=failing_count,
        )

    def wanted_topics(
        self, request: messages.ListWantedTopics, caller: Caller
    ) -> Steps[messages.WantedTopics]:
        yield from self._archive.loading()
        listed, size = {}, 0
        for topic, names in self._router.wanted_topics.items():
            listed[topic] = sorted(itertools.islice(names, _NAMES_A_TOPIC))
            size += len(topic) + sum(map(len, listed[topic]))
            if size > _MAX_LISTED_BYTES:
                break
        return messages.WantedTopics(subscriptions=listed)

    def confirm_clock(self, request: messages.ConfirmClock, caller: Caller) -> Done:
        self._clock.confirm()
        return Done()

    def news(self) -> object:
        return self._archive.writer.changes, self._copier.count_done(), self._router.turns.changes

    def tick(self) -> float | None:
        now = self._clock.now()
        self._clock.save()
        is_trusted = now.jump is None
        unfinished = [
            self._archive.load_some() or self._release_some(now.expected, is_trusted),
            self._dispatching.wake_for_digests(now.likeliest),
            self._archive.eraser.erase_some(),
            is_trusted and self._archive.trim(self._retention, now.expected),
            is_trusted and self._archive.grouper.expire(now.expected),
            self._archive.shrink(),
        ]
        return _PAUSE_S if any(unfinished) else None

    def _release_some(self, now: float, is_trusted: bool) -> bool:
        """Whether more embargoes have ended. Stories that must wait are passed over."""
        due = self._archive.due(now, self._not_cleared, _RELEASED_A_SLICE) if is_trusted else []
        if (cleared := self._cleared(due)) is None:
            return True
        self._archive.release_held(cleared, now)
        is_last = len(due) < _RELEASED_A_SLICE
        self._not_cleared = 0 if is_last else self._not_cleared + len(due) - len(cleared)
        return not is_last

    def _claimed(self, claim: Claim, caller: Caller) -> DurableSubscription:
        return check_claim(self._register.get(claim.name), claim, caller.peer.key)

    def _cursor(self, seq: int) -> Cursor:
        return Cursor(log=self._archive.log_id, seq=seq)

    def _position(self, cursor: Cursor) -> int:
        if cursor.log != self._archive.log_id or not self._archive.reader.reaches(cursor.seq):
            raise RefusedError(
                "stale_cursor", "The cursor is not from this log; subscribe again to get one."
            )
        return cursor.seq
