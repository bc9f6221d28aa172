"""A thread-safe pool of connections to the servers."""

import threading

from lstc.data.story import Story, story_fields
from trevi.deploy.home import Home
from trevi.protocol.errors import RefusedError, UnreachableError
from trevi.protocol.message import Reply, Request, Role
from trevi.protocol.parser import Preview, Previewed
from trevi.protocol.pool import Pool
from trevi.protocol.proxy import Proxy
from trevi.servers.ownership import is_owned

_PREVIEW_WITHIN_S = 20


class ServerPool:
    """It never waits for a server that is down: somebody is waiting for a page."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._proxies = Pool[Role, Proxy](home.proxy)
        self._previewing = threading.Lock()

    def call(self, request: Request[Reply]) -> Reply:
        if not is_owned(self._home.database(request.server)):
            raise UnreachableError(
                f"The {request.server} server is down; try again once it is back."
            )
        # The desk manages everybody's subscriptions, which a subscriber's key may not.
        role = "admin" if "admin" in request.roles else request.roles[0]
        with self._proxies.borrow(role) as proxy:
            return proxy.call(request)

    def preview(self, story: Story, wait: float = _PREVIEW_WITHIN_S) -> Previewed:
        """One at a time: previews go before the wire, and must not take all its workers."""
        if not self._previewing.acquire(timeout=wait):
            raise RefusedError("busy", "Other previews are under way; try again soon.")
        try:
            return self.call(Preview(story=story_fields(story), wait=wait))
        finally:
            self._previewing.release()
