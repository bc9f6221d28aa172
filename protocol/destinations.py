"""Where a subscription's stories are sent, and who may send where. See docs/alerts.md."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from trevi.protocol.digest_schedule import DigestSchedule
from trevi.protocol.errors import TreviError
from trevi.protocol.message import Value
from trevi.protocol.signing import key_of

Format = Literal["json", "csv", "ninjs", "ninjs-2.1"]
ADDRESS_FIELDS = ("webhook", "email", "notify")
MAX_SUBSCRIPTIONS = 100

_HOST = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]"
# Without % and !, by which a mailbox can name a second domain to relay to.
_MAILBOX = re.compile(rf"[a-z0-9.#$&'*+/=^_`{{|}}~-]+@(?:{_HOST})", re.IGNORECASE | re.ASCII)
_URL = re.compile(r"[a-z][a-z0-9+]*://\S+", re.IGNORECASE)
# So strict that every parser of addresses finds the same host in what it passes.
_PLAIN_URL = re.compile(
    rf"(?P<scheme>[a-z][a-z0-9+]*://)(?:[\w.~:-]+@)?(?P<host>{_HOST})(?P<port>:[0-9]+)?([/?].*)?",
    re.ASCII,
)
_ALLOWANCE = re.compile(
    rf"[a-z][a-z0-9+]*://|(?:[a-z][a-z0-9+]*://|\*\.)?(?:{_HOST})(?::[0-9]+)?|@(?:{_HOST})"
)


def _check_web_address(text: str) -> None:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("is not a web address; write one as in https://example.org/path")


def _check_secret(text: str) -> None:
    try:
        key_of(text)
    except TreviError as error:
        raise ValueError(f"is not usable. {str(error).removesuffix('.')}") from None


def _check_template(text: str) -> None:
    from trevi.protocol.templates import check_template  # Few processes need Jinja.

    check_template(text)


def _passing(check: Callable[[str], object]) -> AfterValidator:
    def validate(text: str) -> str:
        check(text)
        return text

    return AfterValidator(validate)


def _matching(pattern: re.Pattern[str], fault: str) -> AfterValidator:
    def check(text: str) -> None:
        if not pattern.fullmatch(text):
            raise ValueError(fault)

    return _passing(check)


_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8_000)]
WebAddress = Annotated[_Text, _passing(_check_web_address)]
MailAddress = Annotated[
    _Text, _matching(_MAILBOX, "is not one e-mail address; write it as in desk@example.org")
]
Allowance = Annotated[
    Annotated[_Text, StringConstraints(to_lower=True)],
    _matching(_ALLOWANCE, "is not like hooks.example.org, *.example.org, @example.org or slack://"),
]


class DestinationFields(Value, frozen=True):
    """What a user says of a destination. With no address, the subscriber pulls."""

    webhook: WebAddress | None = None
    email: MailAddress | None = None
    notify: Annotated[_Text, _matching(_URL, "is not an Apprise URL, such as slack://…")] | None = (
        Field(default=None, repr=False)
    )
    digest: Annotated[_Text, _passing(DigestSchedule.parse)] | None = None
    template: Annotated[_Text, _passing(_check_template)] | None = None
    format: Format | None = None
    secret: Annotated[_Text, _passing(_check_secret)] | None = Field(default=None, repr=False)

    def address(self) -> str | None:
        return self.webhook or self.email or self.notify

    def is_for_people(self) -> bool:
        return bool(self.email or self.notify)


class Destination(DestinationFields, frozen=True):
    """As it is stored, and as the dispatcher gets it."""

    to_dir: str | None = None
    in_settings: bool = False
    is_restricted: bool = False
    """Its address was not chosen by an admin, so it must be allowed."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(bool(getattr(self, it)) for it in (*ADDRESS_FIELDS, "to_dir")) > 1:
            raise ValueError("a subscription has one destination; give webhook, email or notify")
        if (self.digest or self.template) and not self.is_for_people():
            raise ValueError("a digest or a template is for email or notify; give one of those")
        if (self.secret or self.format) and not (self.webhook or self.to_dir):
            raise ValueError("a secret or a format is for a webhook; give one, or leave them out")
        return self

    def address(self) -> str | None:
        return super().address() or self.to_dir


@dataclass(frozen=True, slots=True)
class SendingPolicy:
    """What the operator has allowed and set up."""

    allowed: Sequence[str] = ()
    has_mail: bool = False
    has_apprise: bool = False
    desk_url: str | None = None
    max_subscriptions: int = MAX_SUBSCRIPTIONS

    def refusal(self, it: Destination) -> str | None:
        if not it.is_restricted or not set(self.allowed).isdisjoint(needed := _allowances(it)):
            return None
        if not needed:
            return "Only an admin may use an address with options or an unusual host; simplify it."
        return (
            f"The operator has not allowed sending to {needed[0]}; "
            f"ask for `trevi subscriptions configure --allow {needed[0]}`."
        )

    def obstacle(self, it: Destination) -> str | None:
        """Why nothing can be sent there for now."""
        if it.email and not self.has_mail:
            return (
                "No mail server is set; give one with `trevi subscriptions configure --smtp URL`."
            )
        if it.notify and not self.has_apprise:
            return "Chat needs Apprise on the servers' host; `pip install 'trevi-news[chat]'`."
        return self.refusal(it)


def _allowances(it: Destination) -> list[str]:
    """The entries of an allow-list, any of which lets it pass."""
    address = (it.address() or "").lower()
    if it.email:
        return [f"@{address.rpartition('@')[2]}"]
    if it.notify and "?" in address:  # Apprise's options can name files, and other hosts.
        return []
    found = _PLAIN_URL.fullmatch(address)
    hosts = [found["host"], found["host"] + (found["port"] or "")] if found else []
    if it.notify:
        service = f"{address.partition('://')[0]}://"
        return [service, *(service + host for host in hosts)]
    parents = [f"*{host[at:]}" for host in hosts for at, mark in enumerate(host) if mark == "."]
    return [*hosts, *parents]
