"""Keep up with the lexical server, without ever making the parser server wait for it."""

import threading

from trevi.protocol.errors import TreviError
from trevi.protocol.lexical import Catalogue, GetCatalogue
from trevi.protocol.proxy import Servers
from trevi.protocol.retry import repeat


class CatalogueWatcher:
    """`latest` is the last catalogue heard of, or None before the first."""

    def __init__(self, servers: Servers) -> None:
        self.latest: Catalogue | None = None
        self._servers = servers
        threading.Thread(target=repeat, args=(self._refresh, TreviError), daemon=True).start()

    def _refresh(self) -> None:
        known = self.latest.revision if self.latest else None
        self.latest = self._servers.call(GetCatalogue(known=known, wait=2))
