"""The log lines by which one story can be followed from server to server."""

import logging
from collections.abc import Iterable

_log = logging.getLogger(__name__)


def trace(step: str, story_ids: Iterable[str]) -> None:
    """One line for a batch: a line for each story would cost more than tagging it."""
    if listed := ", ".join(map(repr, story_ids)):
        _log.info("%s %s", step, listed)
