"""Parked stories, of which the parser and delivery servers each keep their own."""

from collections.abc import Callable, Iterator, Sequence

from trevi.protocol.delivery import ListRefused, Refused, RetryRefused
from trevi.protocol.parser import ListParked, ParkedStory, Retry
from trevi.protocol.proxy import Servers


def listed(servers: Servers) -> Iterator[ParkedStory | Refused]:
    yield from _every(lambda after: servers.call(ListParked(after=after)).stories)
    yield from _every(lambda after: servers.call(ListRefused(after=after)).stories)


def retry(servers: Servers, story_id: str | None) -> int:
    """How many went back in the queue. With no id, all do."""
    return servers.call(Retry(id=story_id)).count + servers.call(RetryRefused(id=story_id)).count


def _every(
    page_after: Callable[[int], Sequence[ParkedStory | Refused]],
) -> Iterator[ParkedStory | Refused]:
    after = 0
    while page := page_after(after):
        yield from page
        after = page[-1].stamp
