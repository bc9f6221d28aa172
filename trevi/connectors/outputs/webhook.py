"""Post each event to a receiver, through its outages, and past the stories that it refuses."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import httpx

from lstc.data.result import Result
from lstc.data.story import digest, identity
from trevi.client.subscription import Subscription
from trevi.connectors.http import back_off, open_client, retry_after, shown
from trevi.connectors.outputs.rendering import heading, media_type, render
from trevi.connectors.outputs.signing import signed_headers
from trevi.deploy.connections import Format

_log = logging.getLogger(__name__)
ATTEMPTS = 3
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1, 30
# These blame the story itself. Any other failure may be the receiver's own.
_ABOUT_THE_STORY = {400, 409, 413, 422, 451}
_TOO_MANY_REQUESTS = 429


@dataclass(frozen=True, slots=True)
class PostFailure:
    reason: str
    status: int | None = None
    retry_after_s: float = 0


def message_id(result: Result) -> str:
    """A restored log uses its numbers again, perhaps for the same text with other topics."""
    content = [digest(result), result.event, *(topic.topic for topic in result.topics)]
    return f"evt_{result.seq}_{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]}"


class Receiver:
    def __init__(self, url: str, key: bytes, form: Format) -> None:
        self.name = shown(url)
        self._url, self._key, self._form = url, key, form
        self._client = open_client(follow_redirects=False)

    def post(self, result: Result) -> PostFailure | None:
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
                return PostFailure(reason, answer.status_code, retry_after(answer))
        except httpx.HTTPError as error:
            return PostFailure(f"{self.name} did not answer ({error or type(error).__name__})")


class WebhookSender:
    """A story is to blame if the receiver says so, or takes a later story while refusing it."""

    def __init__(
        self,
        results: Subscription,
        post: Callable[[Result], PostFailure | None],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._results, self._post, self._sleep = results, post, sleep
        self._sent_early: set[int] = set()

    def run(self) -> None:
        for result in self._results:
            if result.seq in self._sent_early:
                self._sent_early.remove(result.seq)
            elif failure := self._deliver(result):
                self._results.set_aside(failure.reason)
                _log.warning("Set %r aside: %s. See `trevi parked`.", result.id, failure.reason)
            self._results.ack()

    def _deliver(self, result: Result) -> PostFailure | None:
        attempts = 0
        while failure := self._send(result):
            attempts += 1
            if attempts >= ATTEMPTS and failure.status != _TOO_MANY_REQUESTS:
                if failure.status in _ABOUT_THE_STORY:
                    return failure
                # One more try tells a bad story from an outage that has just ended.
                if self._takes_another(result, attempts - ATTEMPTS):
                    return self._send(result)
            pause = max(back_off(attempts, _FIRST_PAUSE_S, _LONGEST_PAUSE_S), failure.retry_after_s)
            _log.warning("%s for %r; trying again in %.0f s.", failure.reason, result.id, pause)
            self._sleep(pause)
        return None

    def _send(self, result: Result) -> PostFailure | None:
        """What was pulled before an outage may have been killed since, and is then passed over."""
        return self._post(result) if self._results.still_stands(result) else None

    def _takes_another(self, refused: Result, turn: int) -> bool:
        """Only a story's next event may go early, or its versions would be out of order."""
        firsts = {identity(refused): refused}
        for result in self._results.upcoming():
            if result.seq not in self._sent_early and result.event != "gap":
                firsts.setdefault(identity(result), result)
        others = list(firsts.values())[1:]
        witness = others[turn % len(others)] if others else None
        if not witness or not self._results.still_stands(witness) or self._post(witness):
            return False
        self._sent_early.add(witness.seq)
        return True
