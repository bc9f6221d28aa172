"""Keep up with the lexical server, without ever making the parser server wait for it."""

import logging
import threading
import time

from trevi.protocol.errors import TreviError
from trevi.protocol.lexical import Catalogue, GetCatalogue
from trevi.protocol.proxy import Servers

_log = logging.getLogger(__name__)


class CatalogueWatcher:
    """`latest` is the last catalogue heard of, or None before the first."""

    def __init__(self, servers: Servers) -> None:
        self.latest: Catalogue | None = None
        threading.Thread(target=self._watch, args=(servers,), daemon=True).start()

    def _watch(self, servers: Servers) -> None:
        trouble = ""
        while True:
            known = self.latest.revision if self.latest else None
            try:
                self.latest, trouble = servers.call(GetCatalogue(known=known, wait=2)), ""
            except TreviError as error:
                if str(error) != trouble:
                    _log.warning("Waiting: %s", error)
                trouble = str(error)
                time.sleep(0.5)
