"""Run a subscription into a folder or a webhook."""

import hashlib
import logging
from pathlib import Path

from lstc.errors import TreviError
from lstc.util.atomic import write_atomically
from trevi.client.subscription import Subscription
from trevi.connectors.outputs.folder import write_file
from trevi.connectors.outputs.signing import key_of, new_secret
from trevi.deploy.connections import Output
from trevi.deploy.home import Home

_log = logging.getLogger(__name__)


def default_name(webhook: str) -> str:
    """A webhook's subscription is always durable."""
    return f"webhook-{hashlib.sha256(webhook.encode()).hexdigest()[:8]}"


def prepare(output: Output, home: Home) -> Output:
    """Find any mistake before a subscription is made, and fill in the secret."""
    if output.webhook is None:
        Path(output.to_dir or "").mkdir(parents=True, exist_ok=True)
        return output
    from trevi.connectors.http import shown

    shown(output.webhook)
    secret = output.secret or _stored_secret(home, default_name(output.webhook))
    key_of(secret)
    return output.model_copy(update={"secret": secret})


def run(output: Output, results: Subscription) -> None:
    if output.webhook is None:
        for result in results:
            write_file(Path(output.to_dir or ""), result, output.format)
            results.ack()  # A reader may have taken the file, and should not get it twice.
        return
    from trevi.connectors.outputs.webhook import Receiver, WebhookSender

    receiver = Receiver(output.webhook, key_of(output.secret or ""), output.format)
    WebhookSender(results, receiver.post).run()


def _stored_secret(home: Home, name: str) -> str:
    if not home.exists():
        raise TreviError(
            f"There is no deployment in {home.folder} to keep a secret for the webhook; "
            "set TREVI_WEBHOOK_SECRET, or start one with `trevi up`."
        )
    if not (file := home.keys / f"{name}.secret").exists():
        write_atomically(file, f"{new_secret()}\n".encode(), mode=0o600)
    _log.info("The receiver can check signatures with the secret in %s.", file)
    return file.read_text()
