"""Post an event to a webhook, signed."""

import contextlib
import functools
import hashlib
import json
import time

import httpx

from lstc.data.result import Result
from lstc.data.story import digest
from trevi.connectors.http import TIMEOUT_S, USER_AGENT, retry_after, shown
from trevi.connectors.outputs.errors import ReceiverGoneError, SendError
from trevi.connectors.outputs.rendering import heading, media_type, render
from trevi.protocol.destinations import Format
from trevi.protocol.pool import Pool
from trevi.protocol.signing import key_of, signed_headers

KEPT_IDLE_S = 60
_MAX_ANSWER_BYTES = 2**16
_ANSWER_WITHIN_S = 1


class Webhooks:
    """Any number of threads may post at once. Connections are kept, and shared by origin."""

    def __init__(self) -> None:
        # A client for each connection: httpx's own pool takes quadratic time in their number.
        self.connections = Pool[tuple[str, bytes], httpx.Client](lambda _: self._new_client())

    def post(self, url: str, secret: str, form: Format, result: Result) -> None:
        if not (content := render(result, form)):
            return
        body = heading(form) + content
        headers = signed_headers(key_of(secret), message_id(result), int(time.time()), body)
        headers |= {"Content-Type": media_type(form), "User-Agent": USER_AGENT}
        try:
            # Built apart from the client, whose cookies may be those of another subscription.
            request = httpx.Request("POST", url, content=body, headers=headers)
            with self.connections.borrow((request.url.scheme, request.url.netloc)) as client:
                answer = client.send(request, stream=True)
                _discard_body(answer)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or type(error).__name__
            raise SendError(f"{shown(url)} did not answer ({cause})") from None
        if answer.status_code == httpx.codes.GONE:
            raise ReceiverGoneError(
                f"{shown(url)} answered 410 Gone, so nothing more is sent. "
                "Its subscription keeps its place."
            )
        if not answer.is_success:
            reason = f"{shown(url)} answered {answer.status_code}"
            raise SendError(reason, answer.status_code, retry_after(answer))

    def _new_client(self) -> httpx.Client:
        limits = httpx.Limits(keepalive_expiry=KEPT_IDLE_S)
        return httpx.Client(verify=_certificates(), timeout=TIMEOUT_S, limits=limits)


def message_id(result: Result) -> str:
    """A restored log uses its numbers again, perhaps for the same text with other topics."""
    content = [digest(result), result.event, *(topic.topic for topic in result.topics)]
    return f"evt_{result.seq}_{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]}"


def _discard_body(answer: httpx.Response) -> None:
    """Only a connection whose answer was read to its end can be used again."""
    size, due = 0, time.monotonic() + _ANSWER_WITHIN_S
    with contextlib.closing(answer), contextlib.suppress(httpx.HTTPError):
        for chunk in answer.iter_raw():
            if (size := size + len(chunk)) > _MAX_ANSWER_BYTES or time.monotonic() > due:
                break


_certificates = functools.cache(httpx.create_ssl_context)  # A megabyte, and so shared.
