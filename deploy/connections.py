"""The sources, outputs and mail server that the settings list. See docs/connectors.md."""

from typing import Annotated, Any, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from trevi.protocol.delivery import Filter
from trevi.protocol.destinations import (
    MAX_SUBSCRIPTIONS,
    Allowance,
    Format,
    MailAddress,
    WebAddress,
)
from trevi.protocol.message import Value

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]


class WithLaterKeys(Value, frozen=True):
    """A part of the settings that has gained keys since they were first released.

    The released client reads the home's settings too, and refuses a key that it does not know. So a
    later one is written only once it has been set.
    """

    later_keys: ClassVar[tuple[str, ...]]

    @model_serializer(mode="wrap")
    def _without_unset_later_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        unset = {key for key in self.later_keys if getattr(self, key) == fields[key].default}
        return {key: it for key, it in dump(self).items() if key not in unset}


class Source(Value, frozen=True, extra="forbid"):
    watch: str | None = None
    url: str | None = None
    every: float = Field(default=60, ge=0.1, le=10**6)
    language: str | None = None
    source: str | None = None
    """Like `language`, for the stories that declare none."""
    layout: dict[str, Any] = {}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.watch) == bool(self.url):
            raise ValueError("needs either 'watch' or 'url'")
        return self


class Output(WithLaterKeys, frozen=True, extra="forbid"):
    later_keys = "query", "no_duplicates", "first_of_storyline"

    to_dir: str | None = None
    webhook: str | None = None
    secret: str | None = Field(default=None, repr=False)
    format: Format = "json"
    filter: Filter = Filter()
    query: str | None = None
    no_duplicates: bool = False
    first_of_storyline: bool = False
    from_start: bool = False

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if bool(self.to_dir) == bool(self.webhook):
            raise ValueError("needs either 'to_dir' or 'webhook'")
        return self


SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+insecure": 25}


def _mail_server(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in SMTP_PORTS or not parts.hostname or parts.port == 0:
        raise ValueError(
            "is not like smtp://USER@HOST:587 (STARTTLS), smtps://… (TLS) or smtp+insecure://…"
        )
    if parts.password:  # It would show in the list of processes, and in the shell's history.
        raise ValueError("has a password in it; give that in TREVI_SMTP_PASSWORD instead")
    return url


class Alerts(Value, frozen=True, extra="forbid"):
    """How the dispatcher sends. A change needs no restart. See docs/alerts.md."""

    smtp: Annotated[str, AfterValidator(_mail_server)] | None = Field(default=None, repr=False)
    smtp_password: str | None = Field(default=None, repr=False)
    smtp_ca_file: str | None = None
    """For a server whose certificate no public authority has signed."""
    mail_from: MailAddress | None = None
    public_url: WebAddress | None = None
    """The desk's address as readers reach it, for the links in messages."""
    allow: list[Allowance] = []
    """Where somebody who is not an admin may send."""
    max_subscriptions: int = Field(default=MAX_SUBSCRIPTIONS, ge=0)
    """For each account, and each key that is not an admin's."""

    @model_validator(mode="after")
    def _has_a_sender(self) -> Self:
        if self.smtp and not self.mail_from:
            raise ValueError("needs 'mail_from' (--mail-from) beside 'smtp'")
        return self
