"""Work through one subscription's turn: its test, its events, and its digest."""

import functools
import logging
from collections import deque
from collections.abc import Iterator
from typing import Any

from lstc.data.result import Result
from lstc.query import StoryDocument, matched, parse_query
from trevi.connectors.outputs.blame import FailureRecord
from trevi.connectors.outputs.dispatcher.channels import Channels
from trevi.connectors.outputs.dispatcher.exchange import Exchange, VoidedError
from trevi.connectors.outputs.errors import ReceiverGoneError, SendError
from trevi.connectors.outputs.messages import test_event
from trevi.connectors.outputs.sender import FIRST_PAUSE_S, LONGEST_PAUSE_S, Sender
from trevi.protocol.dispatch import ATTEMPTS, GetDigest, Peek, Pending, Report, Turn
from trevi.protocol.retry import backoff

_log = logging.getLogger(__name__)
_MAX_UPCOMING = 200
_parsed = functools.lru_cache(5_000)(parse_query)


class TurnInHand:
    """It is also the `Events` of its own `Sender`."""

    def __init__(self, turn: Turn, exchange: Exchange, channels: Channels) -> None:
        self._turn, self._exchange, self._channels = turn, exchange, channels
        self._waiting = deque([turn.again] if turn.again else [])
        self._waiting += turn.backlog.events
        self._read_to = turn.backlog.seq
        self._sent: list[int] = []
        self._last_error = ""
        self._blame: str | None = None
        """Why the event in hand is set aside."""
        self._has_ended = False
        self.is_failing = turn.failures > 0

    def steps(self) -> Iterator[float]:
        """Each step blocks for one try. It yields the seconds to pause before the next."""
        try:
            if self._turn.test_due:
                self._send_test()
            yield from Sender(self, functools.partial(self._channels.send, self._turn)).run()
            if self._turn.digest_due:
                yield from self._send_digest()
            if not self._has_ended:
                self._report(seq=self._read_to, is_last=True)
        except ReceiverGoneError as error:
            _log.warning("Paused %r: %s", self._turn.ticket.name, error)
            self._report(about="gone", error=str(error))
        except VoidedError:
            return

    def __iter__(self) -> Iterator[Pending]:
        while self._waiting:
            self._in_hand, self._blame = self._waiting.popleft(), None
            yield self._in_hand

    def upcoming(self) -> list[Pending]:
        if len(self._waiting) < _MAX_UPCOMING:
            more = self._exchange.call(Peek(ticket=self._turn.ticket, after=self._read_to))
            self._waiting += more.events
            self._read_to = more.seq
        return list(self._waiting)

    def story_of(self, event: Pending) -> int | None:
        return event.story

    def text_of(self, event: Pending) -> Result | None:
        document = self._exchange.fetch(self._turn.ticket, event.seq)
        return None if document is None else self._explained(document)

    def sent(self, event: Pending) -> None:
        self._sent.append(event.seq)
        self.is_failing, self._last_error = False, ""

    def failed(self, error: SendError) -> None:
        if str(error) != self._last_error:
            _log.warning("Waiting to send to %r: %s", self._turn.ticket.name, error)
        self.is_failing, self._last_error = True, str(error)
        self._report(error=str(error))

    def set_aside(self, error: SendError) -> None:
        _log.warning("Set event %d aside: %s. See `trevi parked`.", self._in_hand.seq, error)
        self._blame = str(error)

    def ack(self) -> None:
        is_dead_letter = self._blame or self._in_hand is self._turn.again
        self._has_ended = not (self._waiting or self._turn.digest_due)
        if self._sent or is_dead_letter or not self._waiting:
            self._report(
                seq=self._in_hand.seq if self._waiting else self._read_to,
                dead_letter=self._in_hand.seq if is_dead_letter else None,
                error=self._blame,
                is_last=self._has_ended,
            )

    def _send_test(self) -> None:
        try:
            self._channels.send(self._turn, test_event())
        except (SendError, ReceiverGoneError) as error:
            self._report(about="test", error=str(error))
        else:
            self._report(about="test")

    def _send_digest(self) -> Iterator[float]:
        record = FailureRecord()
        while record.failures < ATTEMPTS or not self._has_later_events():
            # Asked for afresh at each try, since a story may be killed meanwhile.
            digest = self._exchange.call(GetDigest(ticket=self._turn.ticket))
            events = [self._explained(StoryDocument(it)) for it in digest.events]
            try:
                if events:
                    self._channels.send(self._turn, digest.model_copy(update={"events": events}))
            except SendError as error:
                record.failed(error.status)
                if record.blames_the_event():
                    _log.warning("Set a digest's stories aside: %s. See `trevi parked`.", error)
                    for event in events:
                        self._report(about="digest", dead_letter=event.seq, error=str(error))
                    return
                self.failed(error)
                failures = self._turn.failures + record.failures
                yield backoff(failures, FIRST_PAUSE_S, LONGEST_PAUSE_S)
            else:
                self._sent += [it.seq for it in events]
                self._report(about="digest")
                return

    def _has_later_events(self) -> bool:
        """If so, a failing digest waits for the next turn, so that it holds up no kill."""
        later = self._exchange.call(Peek(ticket=self._turn.ticket, after=self._read_to))
        return bool(later.events)

    def _explained(self, document: StoryDocument) -> Result:
        result = document.story
        assert isinstance(result, Result)
        if self._turn.query is None or result.status != "usable" or result.event == "gap":
            return result
        places = matched(_parsed(self._turn.query), document)
        return result.model_copy(update={"matched": places}) if places else result

    def _report(self, error: str | None = None, **fields: Any) -> None:
        sent, self._sent = self._sent, []
        report = Report(
            ticket=self._turn.ticket, sent=sent, error=error and error[:1_000], **fields
        )
        self._exchange.report(report)
