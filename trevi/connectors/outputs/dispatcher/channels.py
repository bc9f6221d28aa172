"""Send events to a destination, by whichever channel it has."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from lstc.data.result import Result
from lstc.data.story import identity
from lstc.errors import TreviError
from trevi.connectors.outputs.channels import chat
from trevi.connectors.outputs.channels.folder import write_file
from trevi.connectors.outputs.channels.mail import Mail, Mailer
from trevi.connectors.outputs.channels.webhook import KEPT_IDLE_S, Webhooks, message_id
from trevi.connectors.outputs.errors import ReceiverGoneError, SendError
from trevi.connectors.outputs.messages import Wording
from trevi.deploy.settings import Settings
from trevi.protocol.dispatch import Turn
from trevi.protocol.subscriptions import link

_log = logging.getLogger(__name__)


class Channels:
    """Any number of threads may send at once."""

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._read_settings = settings
        self._settings = settings()
        self._policy = self._settings.sending_policy()
        self._webhooks, self._mailer = Webhooks(), Mailer()

    def refresh(self) -> None:
        """Take up changed settings, and close the connections that have long been idle."""
        with contextlib.suppress(TreviError):  # Somebody is editing the file.
            self._settings = self._read_settings()
            self._policy = self._settings.sending_policy()
        self._webhooks.connections.close(KEPT_IDLE_S)
        self._mailer.connections.close(KEPT_IDLE_S)

    def send(self, turn: Turn, results: Sequence[Result], is_digest: bool = False) -> None:
        """Only a digest has several. Whatever goes wrong costs this destination alone."""
        if self._policy.obstacle(turn.destination):
            self.refresh()
        if obstacle := self._policy.obstacle(turn.destination):
            raise SendError(obstacle)
        try:
            self._send(turn, results, is_digest)
        except (SendError, ReceiverGoneError):
            raise
        except Exception as error:
            if not isinstance(error, OSError | TreviError):
                _log.exception("Failed to send to %r", turn.ticket.name)
            raise SendError(f"It could not be sent ({error!s:.300})") from error

    def _send(self, turn: Turn, results: Sequence[Result], is_digest: bool) -> None:
        to, form = turn.destination, turn.destination.format or "json"
        if to.webhook:
            self._webhooks.post(to.webhook, to.secret or "", form, *results)
        elif to.to_dir:
            write_file(Path(to.to_dir), results[0], form)
        elif to.notify:
            wording = Wording(turn.ticket.name, to.template, self._policy.desk_url, chat.as_text)
            chat.notify(to.notify, list(map(wording.item, results)), not to.is_restricted)
        else:
            self._mailer.send(self._mail(turn, results, is_digest), self._settings.alerts)

    def _mail(self, turn: Turn, results: Sequence[Result], is_digest: bool) -> Mail:
        name, desk, to = turn.ticket.name, self._policy.desk_url, turn.destination
        shown = name.partition("/")[2] if name.startswith("@") and "/" in name else name
        items = list(map(Wording(shown, to.template, desk).item, results))
        count = f"{len(items)} {'story' if len(items) == 1 else 'stories'}"
        return Mail(
            to=to.email or "",
            subscription=shown,
            subject=f"[{shown[:60]}] {count if is_digest else items[0].heading}",
            items=items,
            key=repr([turn.link_secret, to.email, *map(message_id, results)])
            + (str(turn.ticket.turn) if not results[0].seq else ""),
            thread=None if is_digest else repr([turn.link_secret, identity(results[0])]),
            unsubscribe=desk and link(desk, "alerts/unsubscribe", name, turn.link_secret),
        )
