"""Before embargoed copy goes out, ask whether a kill or a later embargo is still on its way."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor

from trevi.protocol.errors import TreviError
from trevi.protocol.parser import Clear
from trevi.protocol.proxy import Servers

_log = logging.getLogger(__name__)

Identity = tuple[str, str]


class EmbargoCheck:
    """Never makes the delivery server wait: an answer is picked up at a later call."""

    def __init__(self, parser: Servers) -> None:
        self._parser = parser
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._asking: Future[list[Identity]] | None = None
        self._trouble = ""

    def cleared(self, due: list[Identity]) -> list[Identity] | None:
        """Those of the stories that the parser server has just cleared; None while it is asked."""
        if self._asking is None:
            if not due:
                return []
            self._asking = self._thread.submit(self._ask, due)
        elif self._asking.done():
            answer, self._asking = set(self._asking.result()), None
            return [story for story in due if story in answer]
        return None

    def _ask(self, due: list[Identity]) -> list[Identity]:
        try:
            cleared, self._trouble = self._parser.call(Clear(stories=due)).stories, ""
        except TreviError as error:
            if str(error) != self._trouble:
                _log.warning("Embargoed stories are due, and must wait: %s", error)
            cleared, self._trouble = [], str(error)
        return cleared
