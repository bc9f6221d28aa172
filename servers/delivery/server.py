"""The delivery server's methods."""

from collections.abc import Callable
from dataclasses import replace

from lstc.data.correction import TopicEdits
from trevi.protocol import delivery as messages
from trevi.protocol.delivery import Claim, Cursor, Filter, Page, Subscribed
from trevi.protocol.errors import RefusedError
from trevi.protocol.message import Done
from trevi.servers.delivery.archive import Archive
from trevi.servers.delivery.embargo_check import Identity
from trevi.servers.delivery.matching import Matcher
from trevi.servers.delivery.retention import Retention
from trevi.servers.delivery.subscription_store import SubscriptionStore
from trevi.servers.delivery.subscriptions import (
    DurableSubscription,
    check_claim,
    check_owner,
    connect,
)
from trevi.servers.server_loop import Caller, Server


class DeliveryServer(Server):
    def __init__(
        self,
        archive: Archive,
        register: SubscriptionStore,
        clock: Callable[[], float],
        retention: Retention | None = None,
        cleared: Callable[[list[Identity]], list[Identity]] = list,
    ) -> None:
        super().__init__(archive.path)
        self._archive = archive
        self._register = register
        self._clock = clock
        self._retention = retention or Retention()
        self._cleared = cleared
        self._tail = archive.tail()

    def deliver(self, request: messages.Deliver, caller: Caller) -> Done:
        self._archive.file(request.results, self._clock())
        self._tail = self._archive.tail()
        return Done()

    def subscribe(self, request: messages.Subscribe, caller: Caller) -> Subscribed:
        tail = self._tail
        if request.name is None:
            start = self._cursor(0 if request.from_start else tail)
            return Subscribed(filter=request.filter or Filter(), cursor=start)
        durable = connect(self._register.get(request.name), request, caller.peer.key, tail)
        self._register.put(durable)
        claim = Claim(name=durable.name, token=durable.token)
        return Subscribed(filter=durable.filter, cursor=self._cursor(durable.seq), claim=claim)

    def pull(self, request: messages.Pull, caller: Caller) -> Page | None:
        after, tail = self._position(request.cursor), self._tail
        name = self._claimed(request.claim, caller).name if request.claim else None
        again = self._register.dead_letters.next_due(name) if name and request.retries else None
        if after == tail and caller.can_wait and not again:
            return None
        events, seq = self._archive.read(after, Matcher(request.filter), request.limit)
        return Page(
            events=events,
            cursor=self._cursor(seq),
            more=seq < tail,
            again=again,
            released=[self._archive.released_at(event.seq) for event in events],
            horizon=self._archive.horizon(),
        )

    def ack(self, request: messages.Ack, caller: Caller) -> Done:
        seq, durable = self._position(request.cursor), self._claimed(request.claim, caller)
        if seq > durable.seq:
            self._register.put(replace(durable, seq=seq))
        return Done()

    def withdrawn(self, request: messages.IsWithdrawn, caller: Caller) -> messages.Withdrawn:
        return messages.Withdrawn(
            withdrawn=self._archive.is_withdrawn(self._position(request.cursor))
        )

    def set_aside(self, request: messages.SetAside, caller: Caller) -> Done:
        seq, durable = self._position(request.cursor), self._claimed(request.claim, caller)
        self._register.dead_letters.put(durable.name, seq, request.reason)
        return Done()

    def parked(self, request: messages.ListRefused, caller: Caller) -> messages.Refusals:
        return messages.Refusals(stories=self._register.dead_letters.listed(request.after))

    def retry(self, request: messages.RetryRefused, caller: Caller) -> messages.Retried:
        return messages.Retried(count=self._register.dead_letters.retry(request.id))

    def find(self, request: messages.FindStory, caller: Caller) -> messages.Found:
        _, result = self._archive.find(request.id, request.source)
        return messages.Found(result=result, added=self._archive.corrections.added_topics())

    def correct(self, request: messages.Correct, caller: Caller) -> messages.Corrected:
        story, latest = self._archive.find(request.id, request.source)
        decision = TopicEdits(add=request.add, remove=request.remove)
        result = self._archive.correct(story, latest, decision, self._clock())
        self._tail = self._archive.tail()
        return messages.Corrected(result=result, retagged=result.seq != latest.seq)

    def corrections(
        self, request: messages.ListCorrections, caller: Caller
    ) -> messages.Corrections:
        page = self._archive.corrections.page(request.after)
        position = max(page, default=request.after)
        return messages.Corrections(corrections=list(page.values()), position=position)

    def unsubscribe(self, request: messages.Unsubscribe, caller: Caller) -> Done:
        durable = self._register.get(request.name)
        if durable is None:
            raise RefusedError(
                "not_found",
                f"No subscription is named {request.name!r}; `trevi status` lists them.",
            )
        if "admin" not in caller.roles:
            check_owner(durable, caller.peer.key)
        self._register.remove(request.name)
        return Done()

    def status(
        self, request: messages.GetDeliveryStatus, caller: Caller
    ) -> messages.DeliveryStatus:
        return messages.DeliveryStatus(
            tail=self._cursor(self._tail),
            embargoed=self._archive.count_held(),
            parked=self._register.dead_letters.count(),
            subscriptions=[
                messages.SubscriptionStatus(name=each.name, filter=each.filter, seq=each.seq)
                for each in self._register.all()
            ],
        )

    def news(self) -> object:
        return self._tail, self._copier.count_done()

    def tick(self) -> None:
        now = self._clock()
        self._archive.release_held(self._cleared(self._archive.due(now)), now)
        self._tail = self._archive.tail()
        self._archive.trim(self._retention, now)

    def _claimed(self, claim: Claim, caller: Caller) -> DurableSubscription:
        return check_claim(self._register.get(claim.name), claim, caller.peer.key)

    def _cursor(self, seq: int) -> Cursor:
        return Cursor(log=self._archive.log_id, seq=seq)

    def _position(self, cursor: Cursor) -> int:
        if cursor.log != self._archive.log_id or cursor.seq > self._tail:
            raise RefusedError(
                "stale_cursor", "The cursor is not from this log; subscribe again to get one."
            )
        return cursor.seq
