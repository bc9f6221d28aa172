"""Move models and lexicons, which can be larger than a frame, to and from the lexical server."""

from lstc.data.lexicon import Lexicon
from trevi.protocol.lexical import (
    PART_BYTES,
    GetLexiconChanges,
    GetModelPart,
    LiveModel,
    Publish,
    PutModelPart,
)
from trevi.protocol.proxy import Servers


def publish_model(
    servers: Servers, model: str, content: bytes, replaces: str | None = None
) -> LiveModel:
    for part, start in enumerate(range(0, len(content), PART_BYTES)):
        servers.call(PutModelPart(model=model, part=part, data=content[start : start + PART_BYTES]))
    return servers.call(Publish(model=model, replaces=replaces))


def fetch_model(servers: Servers, model: str) -> bytes:
    first = servers.call(GetModelPart(model=model, part=0))
    rest = [servers.call(GetModelPart(model=model, part=part)) for part in range(1, first.parts)]
    return b"".join(part.data for part in [first, *rest])


class LexiconReplica:
    """A copy of the deployment's lexicon, kept up by fetching only what changed."""

    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self._position = 0
        self.lexicon = Lexicon()

    def catch_up(self) -> Lexicon:
        lexicon, position, more = self.lexicon, self._position, True
        while more:
            page = self._servers.call(GetLexiconChanges(after=position))
            lexicon = lexicon.changed(page.changes, page.version)
            position, more = page.position, page.more
        self.lexicon, self._position = lexicon, position  # Only now is it a whole snapshot.
        return lexicon
