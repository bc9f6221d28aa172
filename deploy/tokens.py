"""The tokens that let a browser or a program use the desk."""

import contextlib
import hmac
import secrets
from collections.abc import Iterator

from pydantic import Field

from trevi.deploy.home import Home
from trevi.deploy.keyring import HOLDER_NAME
from trevi.protocol.errors import TreviError
from trevi.protocol.files import Document, read_document, write_document
from trevi.protocol.message import Value

OPERATOR = "operator"
"""The one that a deployment starts with."""


class Token(Value, frozen=True):
    name: str
    read_only: bool = False
    secret: str = Field(min_length=20, repr=False)


class Tokens(Document, frozen=True):
    tokens: list[Token]


def listed(home: Home) -> list[Token]:
    if not home.tokens.exists():
        with _editing(home) as tokens:
            return tokens
    return read_document(Tokens, home.tokens).tokens


def named(home: Home, name: str) -> Token | None:
    return next((it for it in listed(home) if it.name == name), None)


def holder(home: Home, secret: str) -> Token | None:
    """The token with this secret, if any. The file is read each time, so revoking is immediate."""
    given = secret.encode(errors="replace")
    return next((it for it in listed(home) if hmac.compare_digest(it.secret.encode(), given)), None)


def sign_in_link(home: Home, name: str = OPERATOR) -> str:
    """The desk's address with the named token, or without one if there is no such token."""
    token = named(home, name)
    return home.settings().desk_url() + (f"?token={token.secret}" if token else "")


def add(home: Home, name: str, read_only: bool) -> Token:
    if not HOLDER_NAME.fullmatch(name):
        raise TreviError(
            f"A token cannot be named {name!r}; use up to 64 letters, digits, dots and dashes."
        )
    with _editing(home) as tokens:
        if any(token.name == name for token in tokens):
            raise TreviError(f"A token is already named {name!r}; revoke it, or choose another.")
        tokens.append(_new(name, read_only))
    return tokens[-1]


def revoke(home: Home, name: str) -> None:
    with _editing(home) as tokens:
        if not any(token.name == name for token in tokens):
            raise TreviError(f"No token is named {name!r}; see `trevi tokens list`.")
        tokens[:] = [token for token in tokens if token.name != name]


def _new(name: str, read_only: bool = False) -> Token:
    return Token(name=name, read_only=read_only, secret=secrets.token_hex(20))


@contextlib.contextmanager
def _editing(home: Home) -> Iterator[list[Token]]:
    home.check_has_servers()
    with home.locking_keys():
        yield (tokens := listed(home) if home.tokens.exists() else [_new(OPERATOR)])
        write_document(Tokens(tokens=tokens), home.tokens)
