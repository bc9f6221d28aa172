"""The routes by which programs manage subscriptions, and pull them."""

import time
from typing import Annotated
from urllib.parse import quote

import anyio
import anyio.to_thread
from fastapi import HTTPException, Path, Query, Response
from starlette.convertors import PathConvertor, register_url_convertor

from lstc.data.result import Result
from lstc.data.value import Value
from lstc.query import parse_query
from trevi.client.manager import SubscriptionManager
from trevi.desk.web.api import Error, router_with_token
from trevi.desk.web.context import After, Manager, Prefix, TheDesk
from trevi.protocol.delivery import Cursor, Filter, Word
from trevi.protocol.destinations import DestinationFields
from trevi.protocol.subscriptions import MAX_A_REQUEST, SubscriptionInfo, SubscriptionRecord

_MAX_WAIT_S = 60
_GLANCE_S, _ASK_AGAIN_S = 0.1, 2
# These have threads of their own, so that pages and /healthz still answer.
_testing, _pulling = anyio.CapacityLimiter(32), anyio.CapacityLimiter(8)


class _AnyText(PathConvertor):
    regex = "(?s:.+)"  # With slashes and line breaks.


register_url_convertor("text", _AnyText())
_ONE = "/subscriptions/{name:text}"
Name = Annotated[str, Path(description="The subscription's name, percent-encoded.")]


class NewSubscription(SubscriptionRecord, frozen=True, defer_build=False):
    from_start: bool = False


class SubscriptionFields(DestinationFields, frozen=True, extra="forbid", defer_build=False):
    name: Word | None = None
    query: str | None = None
    filter: Filter | None = None
    no_duplicates: bool | None = None
    first_of_storyline: bool | None = None
    paused: bool | None = None


class Subscriptions(Value, frozen=True):
    subscriptions: list[SubscriptionInfo]
    after: str | None = None


class Pulled(Value, frozen=True):
    events: list[Result]
    cursor: Cursor
    more: bool


class Acknowledgement(Value, frozen=True, defer_build=False):
    cursor: Cursor


router = router_with_token()


@router.get("/subscriptions", response_model_exclude_none=True)
def list_subscriptions(
    manager: Manager,
    after: After = "",
    prefix: Prefix = "",
    limit: Annotated[int, Query(ge=1, le=MAX_A_REQUEST, description="The most to return.")] = 100,
) -> Subscriptions:
    """Those that the token may see, in order of name. While there is an `after`, ask for more."""
    listed, last = manager.page(after, prefix, limit)
    return Subscriptions(subscriptions=[*listed], after=last)


@router.post("/subscriptions", status_code=201, response_model_exclude_none=True)
def add_subscription(
    manager: Manager, subscription: NewSubscription, response: Response
) -> SubscriptionInfo:
    """Add one, with a `webhook`, `email` or `notify`, or with none to pull it.

    A repeat is harmless. Another subscription under the same name is a 409.
    """
    _check_query(subscription.query)
    added = manager.add(**subscription.model_dump())
    response.headers["Location"] = f"/subscriptions/{quote(added.name, safe='')}"
    return added


@router.get(_ONE, response_model_exclude_none=True)
def show_subscription(manager: Manager, name: Name) -> SubscriptionInfo:
    """One, with its last deliveries."""
    return manager.show(name)


@router.patch(_ONE, response_model_exclude_none=True)
def change_subscription(
    manager: Manager, name: Name, fields: SubscriptionFields
) -> SubscriptionInfo:
    """Set the fields that are given, and keep the others and its place. A null removes one."""
    return manager.change(name, **_given(name, fields))


@router.put(_ONE, response_model_exclude_none=True)
def put_subscription(manager: Manager, name: Name, fields: SubscriptionFields) -> SubscriptionInfo:
    """Add it or replace it. One that exists keeps its place and its webhook's secret."""
    (refusal,) = manager.put([{"name": name, **_given(name, fields)}])
    if refusal:
        raise refusal
    return manager.show(name)


@router.delete(_ONE, status_code=204)
def remove_subscription(manager: Manager, name: Name) -> None:
    """Forget it, with whatever waits for it."""
    manager.remove(name)


@router.post(f"{_ONE}/pause", response_model_exclude_none=True)
def pause_subscription(manager: Manager, name: Name) -> SubscriptionInfo:
    """Send it nothing for now. Its stories wait."""
    return manager.pause(name)


@router.post(f"{_ONE}/resume", response_model_exclude_none=True)
def resume_subscription(manager: Manager, name: Name) -> SubscriptionInfo:
    """Send it what has waited, and go on."""
    return manager.resume(name)


@router.post(f"{_ONE}/test", status_code=204, responses={502: {"model": Error}})
async def test_subscription(manager: Manager, name: Name) -> None:
    """Send a test message, and wait for it. If the destination does not take it, this is a 502."""
    await send_test(manager, name)


@router.post(f"{_ONE}/pull", response_model_exclude_none=True)
async def pull_events(
    desk: TheDesk,
    manager: Manager,
    name: Name,
    limit: Annotated[int, Query(ge=1, le=1_000, description="The most to return.")] = 100,
    wait: Annotated[
        float, Query(ge=0, le=_MAX_WAIT_S, description="The seconds to wait for an event.")
    ] = 0,
) -> Pulled:
    """The next events of one that has no destination. They come again until they are acknowledged.

    Acknowledge the `cursor` even if there are no events. While there is `more`, pull again.
    """
    due, cursor = time.monotonic() + wait, None
    while True:
        seen = desk.follower.seq
        page = await anyio.to_thread.run_sync(manager.pull, name, limit, cursor, limiter=_pulling)
        if page.events or time.monotonic() >= due or desk.stopping():
            return Pulled(events=page.events, cursor=page.cursor, more=page.more)
        cursor = page.cursor
        # It waits on the desk's own copy of the log, and so holds no thread.
        with anyio.move_on_after(min(_ASK_AGAIN_S, due - time.monotonic())):
            while not page.more and desk.follower.seq == seen:
                await anyio.sleep(_GLANCE_S)


@router.post(f"{_ONE}/ack", status_code=204)
def acknowledge(manager: Manager, name: Name, acknowledgement: Acknowledgement) -> None:
    """Say that the events up to a pull's `cursor` are dealt with. A repeat is harmless."""
    manager.ack(name, acknowledgement.cursor)


async def send_test(manager: SubscriptionManager, name: str) -> None:
    await anyio.to_thread.run_sync(manager.test, name, limiter=_testing)


def _given(name: str, fields: SubscriptionFields) -> dict[str, object]:
    if fields.name not in (None, name.strip()):
        raise HTTPException(422, "A subscription cannot be renamed; add another.")
    _check_query(fields.query)
    return fields.model_dump(exclude_unset=True, exclude={"name"})


def _check_query(query: str | None) -> None:
    """The server would refuse it too, but with no `position`."""
    if query is not None:
        parse_query(query)
