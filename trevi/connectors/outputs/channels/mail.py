"""Write an e-mail, and send it by SMTP."""

import contextlib
import email.utils
import hashlib
import smtplib
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

import jinja2

from trevi.connectors.outputs.errors import SendError
from trevi.connectors.outputs.messages import Item
from trevi.deploy.connections import SMTP_PORTS, Alerts
from trevi.protocol.pool import Pool

_TIMEOUT_S = 30
# Seven bits pass any server. Folding would break the link in List-Unsubscribe.
_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("trevi.connectors.outputs.channels"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True, slots=True)
class Mail:
    to: str
    subscription: str
    subject: str
    items: Sequence[Item]
    key: str
    """The same for a repeat, so that mailboxes can drop it."""
    thread: str | None
    """The same for every mail about one story, so that its kill is shown beside it."""
    unsubscribe: str | None


def compose(mail: Mail, sender: str) -> EmailMessage:
    def message_id(key: str) -> str:
        return f"<{hashlib.sha256(key.encode()).hexdigest()[:32]}@{sender.rpartition('@')[2]}>"

    message = EmailMessage(_POLICY)
    message["From"], message["To"] = sender, mail.to
    # The library would decode what looks like an encoded word, line breaks and all.
    message["Subject"] = " ".join(mail.subject.split()).replace("=?", "=\u200b?")
    message["Date"] = email.utils.formatdate()
    message["Message-ID"] = message_id(mail.key)
    message["Auto-Submitted"] = "auto-generated"
    if mail.thread:
        message["References"] = message_id(mail.thread)
    leave = mail.unsubscribe or f"mailto:{sender}?subject=unsubscribe"
    message.set_raw("List-Unsubscribe", f"<{leave}>")
    if mail.unsubscribe:
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"  # RFC 8058.
    message.set_content(_templates.get_template("mail.txt").render(mail=mail))
    message.add_alternative(_templates.get_template("mail.html").render(mail=mail), "html")

    return message


class Mailer:
    """Any number of threads may send at once. Connections are kept."""

    def __init__(self) -> None:
        self.connections = Pool[_Server, smtplib.SMTP](_connect)

    def send(self, mail: Mail, settings: Alerts) -> None:
        server = _Server(settings.smtp or "", settings.smtp_password, settings.smtp_ca_file)
        message, host = compose(mail, settings.mail_from or ""), urlsplit(server.url).hostname
        try:
            with contextlib.suppress(smtplib.SMTPServerDisconnected):  # It was kept too long.
                return self._send(server, message)
            self.connections.close()
            return self._send(server, message)
        except smtplib.SMTPRecipientsRefused as error:
            answer = _quoted(*error.recipients[mail.to])
            raise SendError(f"{host} refused the address ({answer})") from None
        except smtplib.SMTPResponseException as error:
            is_about_the_text = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
            raise SendError(
                f"{host} answered {_quoted(error.smtp_code, error.smtp_error)}",
                HTTPStatus.UNPROCESSABLE_ENTITY if is_about_the_text else None,
            ) from None
        except OSError as error:
            cause = str(error) or type(error).__name__
            raise SendError(f"The mail server {host} cannot be used ({cause})") from None

    def _send(self, server: "_Server", message: EmailMessage) -> None:
        with self.connections.borrow(server) as connection:
            connection.send_message(message)


@dataclass(frozen=True, slots=True)
class _Server:
    url: str
    password: str | None
    ca_file: str | None


def _connect(server: _Server) -> smtplib.SMTP:
    url = urlsplit(server.url)
    host, port = url.hostname or "", url.port or SMTP_PORTS[url.scheme]
    tls = ssl.create_default_context(cafile=server.ca_file)
    with contextlib.ExitStack() as on_error:
        connection = (
            smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_S, context=tls)
            if url.scheme == "smtps"
            else smtplib.SMTP(host, port, timeout=_TIMEOUT_S)
        )
        on_error.callback(connection.close)
        if url.scheme == "smtp":
            connection.starttls(context=tls)
        if url.username:
            connection.login(unquote(url.username), server.password or "")
        on_error.pop_all()
    return connection


def _quoted(code: int, text: bytes | str) -> str:
    return f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"[:300]
