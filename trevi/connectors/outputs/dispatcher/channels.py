"""Send events to a destination, by whichever channel it has."""

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from lstc.data.result import Result
from lstc.data.story import identity
from lstc.errors import TreviError
from trevi.client.manager import split_account
from trevi.connectors.outputs.channels import chat
from trevi.connectors.outputs.channels.folder import write_file
from trevi.connectors.outputs.channels.mail import Mail, Mailer
from trevi.connectors.outputs.channels.webhook import KEPT_IDLE_S, Webhooks, message_id
from trevi.connectors.outputs.errors import ReceiverGoneError, SendError
from trevi.connectors.outputs.messages import Wording
from trevi.deploy.settings import Settings
from trevi.protocol.dispatch import Digest, Turn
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

    def send(self, turn: Turn, message: Result | Digest) -> None:
        """Whatever goes wrong costs this destination alone."""
        if self._policy.obstacle(turn.destination):
            self.refresh()
        if obstacle := self._policy.obstacle(turn.destination):
            raise SendError(obstacle)
        try:
            self._send(turn, message)
        except (SendError, ReceiverGoneError):
            raise
        except Exception as error:
            if not isinstance(error, OSError | TreviError):
                _log.exception("Failed to send to %r", turn.ticket.name)
            raise SendError(f"It could not be sent ({error!s:.300})") from error

    def _send(self, turn: Turn, message: Result | Digest) -> None:
        to, form = turn.destination, turn.destination.format or "json"
        if to.email:
            self._mailer.send(self._mail(turn, message), self._settings.alerts)
        elif to.notify:
            items = self._wording(turn, chat.as_text).items(message)
            chat.notify(to.notify, items, may_redirect=not to.is_restricted)
        else:
            assert isinstance(message, Result), "only people have digests"
            if to.webhook:
                self._webhooks.post(to.webhook, to.secret or "", form, message)
            else:
                (folder := Path(to.to_dir or "")).mkdir(parents=True, exist_ok=True)
                write_file(folder, message, form)

    def _wording(self, turn: Turn, escape: Callable[[str], str] = str) -> Wording:
        _, name = split_account(turn.ticket.name)
        return Wording(name, turn.destination.template, self._policy.desk_url, escape)

    def _mail(self, turn: Turn, message: Result | Digest) -> Mail:
        wording, to = self._wording(turn), turn.destination.email or ""
        items, desk = wording.items(message), wording.desk_url
        if isinstance(message, Digest):
            subject, thread = f"{len(items)} {'story' if len(items) == 1 else 'stories'}", None
            contents = list(map(message_id, message.events))
        else:
            subject, thread = items[0].heading, repr([turn.link_secret, identity(message)])
            contents = [message_id(message) if message.seq else f"test {turn.ticket.turn}"]
        return Mail(
            to=to,
            subscription=wording.name,
            subject=f"[{wording.name[:60]}] {subject}",
            items=items,
            key=repr([turn.link_secret, to, *contents]),
            thread=thread,
            unsubscribe=desk
            and link(desk, "alerts/unsubscribe", turn.ticket.name, turn.link_secret),
        )
