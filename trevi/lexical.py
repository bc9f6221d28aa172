"""Reach a deployment's lexicon and models, whether it is running or not."""

import contextlib
from collections.abc import Iterator

from deploy.home import Home
from lstc.lexicon import Lexicon
from protocol.proxy import Servers
from protocol.snapshots import LexiconReplica
from servers.database import is_owned
from trevi.roles import lexical_server


@contextlib.contextmanager
def lexical_access(home: Home) -> Iterator[Servers]:
    """The running lexical server or, while there is none, one in this process."""
    home.settings()
    running = is_owned(home.database("lexical"))
    with home.proxy("admin", timeout=60) if running else lexical_server(home) as servers:
        yield servers


def lexicon_of(home: Home) -> Lexicon:
    with lexical_access(home) as lexical:
        return LexiconReplica(lexical).catch_up()
