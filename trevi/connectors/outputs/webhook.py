"""Post each event to a receiver, through its outages, and past the stories that it refuses."""

import hashlib
import json
import logging
import random
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

import httpx

from lstc.data.result import Result
from lstc.data.story import digest, identity
from trevi.client.subscription import Subscription
from trevi.connectors.http import open_client, retry_after, shown
from trevi.connectors.outputs.blame import ATTEMPTS, FailureRecord
from trevi.connectors.outputs.errors import PostError, ReceiverGoneError
from trevi.connectors.outputs.rendering import heading, media_type, render
from trevi.connectors.outputs.signing import signed_headers
from trevi.deploy.connections import Format
from trevi.protocol.retry import retry

_log = logging.getLogger(__name__)
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1, 30


def message_id(result: Result) -> str:
    """A restored log uses its numbers again, perhaps for the same text with other topics."""
    content = [digest(result), result.event, *(topic.topic for topic in result.topics)]
    return f"evt_{result.seq}_{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]}"


class Receiver:
    def __init__(self, url: str, key: bytes, form: Format) -> None:
        self.name = shown(url)
        self._url, self._key, self._form = url, key, form
        self._client = open_client(follow_redirects=False)

    def post(self, result: Result) -> PostError | None:
        if not (content := render(result, self._form)):
            return None
        body = heading(self._form) + content
        headers = signed_headers(self._key, message_id(result), int(time.time()), body)
        headers["Content-Type"] = media_type(self._form)
        try:
            # Streamed, so that an answer of any length is never read.
            with self._client.stream("POST", self._url, content=body, headers=headers) as answer:
                if answer.is_success:
                    return None
                reason = f"{self.name} answered {answer.status_code}"
                if answer.status_code == httpx.codes.GONE:
                    raise ReceiverGoneError(
                        f"{reason} Gone, so nothing more is sent. Its subscription keeps its place."
                    )
                return PostError(reason, answer.status_code, retry_after(answer))
        except httpx.HTTPError as error:
            return PostError(f"{self.name} did not answer ({error or type(error).__name__})")


class WebhookSender:
    """Posts events in order. While one keeps failing, later ones go early, as evidence."""

    def __init__(
        self,
        results: Subscription,
        post: Callable[[Result], PostError | None],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._results, self._post, self._sleep = results, post, sleep
        self._sent_early: dict[int, Result] = {}
        self._failed_early: Counter[int] = Counter()
        self._suspects: dict[int, int | None] = {}

    def run(self) -> None:
        for result in self._results:
            if not self._was_sent_early(result):
                self._deliver(result)
            self._sent_early.pop(result.seq, None)
            self._failed_early.pop(result.seq, None)
            self._suspects.pop(result.seq, None)
            self._results.ack()

    def _deliver(self, result: Result) -> None:
        record = FailureRecord(earlier_status=self._suspects.get(result.seq))
        while failure := retry(
            partial(self._try, result, record),
            PostError,
            first_pause_s=_FIRST_PAUSE_S,
            longest_pause_s=_LONGEST_PAUSE_S,
            sleep=self._sleep,
        ):
            self._sleep(failure.retry_after_s)
            if record.blames_the_event():
                # Or a receiver that fails a whole class of stories would need a proof for each.
                self._suspects |= record.suspects()
                self._results.set_aside(str(failure))
                _log.warning("Set %r aside: %s. See `trevi parked`.", result.id, failure)
                return

    def _try(self, result: Result, record: FailureRecord) -> PostError | None:
        """Post the event, and perhaps another. None means that it needs no more tries.

        Its failure is returned if the receiver is seen to be up, and otherwise raised.
        """
        other = self._another(result, record) if record.failures >= ATTEMPTS else None
        turns, taken = [result, other] if other else [result], record.others_taken
        random.shuffle(turns)
        failures = []
        for event in turns:
            # What was pulled before an outage may have been killed since.
            stands = self._results.still_stands(event)
            if failure := self._post(event) if stands else None:
                failures.append(failure)
                if event is result:
                    record.failed(failure.status)
                else:
                    record.other_failed(event.seq, failure.status)
                    self._failed_early[event.seq] += 1
                if failure.retry_after_s:
                    break
            elif event is result:
                return None
            else:
                self._sent_early[event.seq] = event
                if stands:
                    record.other_taken(event.seq)
        if record.others_taken > taken or record.blames_the_event():
            return failures[-1]
        raise failures[-1]

    def _another(self, failing: Result, record: FailureRecord) -> Result | None:
        """Only a story's next event may go early, or its versions would be out of order."""
        firsts = {identity(failing): failing}
        for result in self._results.upcoming():
            if not self._was_sent_early(result) and result.event != "gap":
                firsts.setdefault(identity(result), result)
        others = list(firsts.values())[1:]
        return min(
            others,
            key=lambda it: (not record.is_due_again(it.seq), self._failed_early[it.seq]),
            default=None,
        )

    def _was_sent_early(self, result: Result) -> bool:
        """Its number does not tell, since a restored log gives the same numbers to other events."""
        return self._sent_early.get(result.seq) is result
