"""A clock that jumps ends no embargo, and removes no story."""

import time

import pytest

from trevi.protocol.delivery import ConfirmClock, GetDeliveryStatus
from trevi.servers.delivery.clock import SETTLE_S, advance, trusting
from trevi.servers.delivery.clock_guard import system_clocks
from trevi.servers.delivery.retention import Retention

DAY = 86_400
RETENTION = Retention(seconds=30 * DAY)
HELD, MOVED_ON = ["out"], ["gap-1", "embargoed"]


@pytest.fixture
def tick(delivery):
    """The stories that a replay gets after a tick, and the doubt that the status states."""
    delivery.restart(RETENTION)
    delivery.deliver("out")
    delivery.deliver("embargoed", embargo="1970-01-21T00:00:00Z")

    def tick():
        delivery.do_chores()
        terms = delivery.subscribe(from_start=True)
        first = delivery.pull(terms)
        events = first.events + delivery.pull(terms, cursor=first.cursor).events
        return [it.id for it in events], delivery.server.call(GetDeliveryStatus()).clock

    tick()
    return tick


def test_jump_holds_everything_until_the_clock_returns(delivery, clock, tick):
    clock.error = 40 * DAY
    delivery.deliver("fed meanwhile", embargo="1970-01-02T00:00:00Z")
    stories, doubt = tick()
    assert (stories, "40 days ahead" in doubt) == (HELD, True)
    clock.error = 0
    assert tick() == (HELD, None)


def test_operator_confirms_a_jump(delivery, clock, tick):
    clock.error = 40 * DAY
    tick()
    delivery.server.call(ConfirmClock())
    delivery.restart(RETENTION)
    assert tick() == (MOVED_ON, None)


def test_jump_is_believed_once_it_has_stayed_and_another_starts_the_wait_again(clock, tick):
    for clock.now, clock.error in [(0, 40 * DAY), (10, 41 * DAY), (SETTLE_S + 9, 41 * DAY)]:
        assert tick()[0] == HELD
    clock.now += 1
    assert tick() == (MOVED_ON, None)


@pytest.mark.parametrize("is_seen_before", [True, False])
@pytest.mark.parametrize("booted_at", [0, 50], ids=["restart", "reboot"])
def test_jump_outlasts_a_restart(delivery, clock, tick, is_seen_before, booted_at):
    clock.error = 40 * DAY
    if is_seen_before:
        tick()
    clock.now, clock.booted_at = 100, booted_at
    delivery.restart(RETENTION)
    assert tick()[0] == HELD
    clock.error = 0
    assert tick() == (HELD, None)


def test_reboot_does_not_pass_off_a_small_jump_as_downtime(delivery, clock, tick):
    clock.error = 600
    tick()
    clock.now, clock.booted_at = 100, 50
    delivery.restart(RETENTION)
    assert tick()[1]


def test_time_that_the_monotonic_clock_confirms_is_no_jump(clock, tick):
    clock.now = 40 * DAY
    assert tick() == (MOVED_ON, None)


def test_story_fed_while_the_clock_is_back_is_neither_early_nor_removed_early(
    delivery, clock, tick
):
    clock.now, clock.error = 40 * DAY, -39 * DAY
    delivery.deliver("fresh")
    delivery.deliver("due by one clock only", embargo="1970-01-10T00:00:00Z")
    stories, doubt = tick()
    assert (stories, "39 days back" in doubt) == (["out", "fresh"], True)
    clock.error = 0
    assert tick()[0] == ["gap-1", "fresh", "due by one clock only", "embargoed"]


def dates(delivery):
    return delivery.pull(delivery.subscribe(from_start=True)).released


@pytest.mark.parametrize("restarts", [False, True])
def test_story_fed_during_a_jump_that_proves_right_is_not_removed_with_the_old(
    delivery, clock, tick, restarts
):
    clock.error = 40 * DAY
    delivery.deliver("fresh")
    tick()
    if restarts:
        delivery.restart(RETENTION)
    clock.now += SETTLE_S
    assert tick() == (["gap-1", "fresh", "embargoed"], None)


def test_stop_of_days_with_no_reboot_holds_nothing(delivery, clock, tick):
    clock.now = 25 * DAY
    delivery.restart(RETENTION)
    assert tick() == (["out", "embargoed"], None)


def test_long_stop_with_a_reboot_is_called_that_and_new_stories_get_todays_date(
    delivery, clock, tick
):
    clock.now, clock.booted_at = 40 * DAY + 60, 40 * DAY
    delivery.restart(RETENTION)
    delivery.deliver("fresh")
    stories, doubt = tick()
    assert (stories, "stopped for 40 days" in doubt) == (["out", "fresh"], True)
    assert dates(delivery) == [0, clock.now]
    delivery.server.call(ConfirmClock())
    assert tick() == (["gap-1", "fresh", "embargoed"], None)


def test_date_from_a_clock_that_booted_far_ahead_is_taken_back(delivery, clock, tick):
    clock.now, clock.booted_at, clock.error = 100, 50, 4_000 * DAY
    delivery.restart(RETENTION)
    delivery.deliver("fresh")
    tick()
    clock.error = 0
    assert tick() == (["out", "fresh"], None)
    assert dates(delivery) == [0, 100]


def test_store_that_moves_to_a_machine_that_has_long_been_up_holds_nothing(delivery, clock, tick):
    clock.now, clock.booted_at = 100, -400 * DAY
    delivery.restart(RETENTION)
    assert tick() == (HELD, None)


def test_standby_whose_clock_is_ahead_ends_no_embargo_early(monkeypatch):
    now = time.time()
    state = trusting(system_clocks(shared_time=now)())
    monkeypatch.setattr(time, "time", lambda: now + 7_200)
    state = advance(state, system_clocks(shared_time=now + 10)())
    assert (state.earliest, "ahead" in state.doubt()) == (pytest.approx(now + 10, abs=5), True)
