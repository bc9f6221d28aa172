"""Retry an action that fails for a while, or poll for a condition."""

import contextlib
import logging
import math
import random
import time
from collections.abc import Callable
from typing import TypeVar

import tenacity

T = TypeVar("T")

_log = logging.getLogger(__name__)
_REMIND_EVERY_S = 60
_POLL_S = 0.05


def backoff(failures: int, first_s: float, longest_s: float) -> float:
    """The pause after this many failures in a row."""
    doubled = min(first_s * 2.0 ** min(failures - 1, 30), longest_s)
    return doubled * random.uniform(0.8, 1)  # Or many clients come back at one moment.


def retry(
    action: Callable[[], T],
    on: type[Exception] | tuple[type[Exception], ...],
    *,
    give_up: Callable[[BaseException], bool] = lambda _: False,
    within_s: float = math.inf,
    first_pause_s: float = 0.25,
    longest_pause_s: float = 0.25,
    sleep: Callable[[float], None] = time.sleep,
) -> T:
    """Call `action` until it returns, and log what it is waiting for.

    Pauses double up to the longest, but always last an error's `retry_after_s`, if it has one.
    The last error is raised once `give_up` says so, or `within_s` has passed.
    """
    warned, warned_at = "", -math.inf

    def pause(state: tenacity.RetryCallState) -> float:
        pause_s = backoff(state.attempt_number, first_pause_s, longest_pause_s)
        return max(pause_s, getattr(_error_of(state), "retry_after_s", 0))

    def warn(state: tenacity.RetryCallState) -> None:
        nonlocal warned, warned_at
        message, now = str(_error_of(state)), time.monotonic()
        if message != warned or now + state.upcoming_sleep > warned_at + _REMIND_EVERY_S:
            how_long = f" {state.upcoming_sleep:.0f} s" if state.upcoming_sleep >= 2 else ""
            _log.warning("Waiting%s: %s", how_long, message)
            warned, warned_at = message, now

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda it: isinstance(it, on) and not give_up(it)),
        stop=tenacity.stop_after_delay(within_s),
        wait=pause,
        before_sleep=warn,
        sleep=sleep,
        reraise=True,
    )(action)


def repeat(
    step: Callable[[], object],
    on: type[Exception] | tuple[type[Exception], ...],
    stopping: Callable[[], bool] = lambda: False,
) -> None:
    """Take one step after another until told to stop, and retry any that fails."""
    while not stopping():
        with contextlib.suppress(*(on if isinstance(on, tuple) else (on,))):
            retry(step, on, give_up=lambda _: stopping(), longest_pause_s=0.5)


def wait_until(condition: Callable[[], object], within_s: float = math.inf) -> bool:
    """Poll `condition`, and say whether it came true in time."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda is_met: not is_met),
        stop=tenacity.stop_after_delay(within_s),
        wait=tenacity.wait_fixed(_POLL_S),
        retry_error_callback=lambda _: False,
    )(lambda: bool(condition()))


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
