"""Send each event to a receiver, through its outages, and past the stories that it refuses."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, Protocol, TypeVar

from lstc.data.result import Result
from trevi.connectors.outputs.blame import FailureRecord
from trevi.connectors.outputs.errors import SendError
from trevi.protocol.dispatch import ATTEMPTS
from trevi.protocol.retry import backoff

FIRST_PAUSE_S, LONGEST_PAUSE_S = 1, 30


class Numbered(Protocol):
    @property
    def seq(self) -> int: ...


E = TypeVar("E", bound=Numbered)


class Events(Protocol[E]):
    """What waits for one receiver, in order. The one that was given last is "in hand"."""

    def __iter__(self) -> Iterator[E]: ...

    def upcoming(self) -> list[E]:
        """Some of those behind the one in hand."""

    def story_of(self, event: E) -> Hashable | None:
        """What the events of one story share. None for a gap."""

    def text_of(self, event: E) -> Result | None:
        """None if it is not to be sent after all, as when it has been killed since."""

    def sent(self, event: E) -> None: ...

    def failed(self, error: SendError) -> None: ...

    def set_aside(self, error: SendError) -> None: ...

    def ack(self) -> None: ...


class Sender(Generic[E]):
    """Sends events in order. While one keeps failing, later ones go early, as evidence."""

    def __init__(self, events: Events[E], send: Callable[[Result], None]) -> None:
        self._events, self._send = events, send
        self._sent_early: dict[int, E] = {}
        self._failed_early: Counter[int] = Counter()
        self._suspects: dict[int, int | None] = {}

    def run(self) -> Iterator[float]:
        """It never sleeps, and so holds no thread through an outage. It yields each pause."""
        for event in self._events:
            if not self._was_sent_early(event):
                yield from self._deliver(event)
            self._sent_early.pop(event.seq, None)
            self._failed_early.pop(event.seq, None)
            self._suspects.pop(event.seq, None)
            self._events.ack()
            yield 0

    def _deliver(self, event: E) -> Iterator[float]:
        record = FailureRecord(earlier_status=self._suspects.get(event.seq))
        taken = silent_tries = 0
        while error := self._try(event, record):
            if record.blames_the_event():
                yield error.retry_after_s
                # Or a receiver that fails a whole class of stories would need a proof for each.
                self._suspects |= record.suspects()
                self._events.set_aside(error)
                return
            self._events.failed(error)
            silent_tries = 0 if record.others_taken > taken else silent_tries + 1
            taken = record.others_taken
            pause_s = backoff(silent_tries, FIRST_PAUSE_S, LONGEST_PAUSE_S) if silent_tries else 0
            yield max(pause_s, error.retry_after_s)

    def _try(self, event: E, record: FailureRecord) -> SendError | None:
        """Send the event, and perhaps another. None means that it needs no more tries."""
        other = self._another(event, record) if record.failures >= ATTEMPTS else None
        turns, last_error = [event, other] if other else [event], None
        random.shuffle(turns)
        for it in turns:
            try:
                was_sent = self._send_one(it)
            except SendError as error:
                last_error = error
                if it is event:
                    record.failed(error.status)
                else:
                    record.other_failed(it.seq, error.status)
                    self._failed_early[it.seq] += 1
                if error.retry_after_s:
                    break
            else:
                if it is event:
                    return None
                self._sent_early[it.seq] = it
                if was_sent:
                    record.other_taken(it.seq)
        return last_error

    def _send_one(self, event: E) -> bool:
        if (result := self._events.text_of(event)) is None:
            return False
        self._send(result)
        self._events.sent(event)
        return True

    def _another(self, failing: E, record: FailureRecord) -> E | None:
        """Only a story's next event may go early, or its versions would be out of order."""
        firsts = {self._events.story_of(failing): failing}
        for event in self._events.upcoming():
            if not self._was_sent_early(event) and (story := self._events.story_of(event)):
                firsts.setdefault(story, event)
        others = list(firsts.values())[1:]
        return min(
            others,
            key=lambda it: (not record.is_due_again(it.seq), self._failed_early[it.seq]),
            default=None,
        )

    def _was_sent_early(self, event: E) -> bool:
        """Its number does not tell, since a restored log gives the same numbers to other events."""
        return self._sent_early.get(event.seq) is event
