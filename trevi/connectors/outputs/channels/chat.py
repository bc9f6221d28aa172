"""Send a message to Slack, Teams, Telegram or any other service that Apprise knows."""

import logging
import re
from collections.abc import Sequence

from trevi.connectors.outputs.errors import SendError
from trevi.connectors.outputs.messages import Item

# Every service marks its mentions and links with these. Their look-alikes mean nothing to any.
_BRACKETS = str.maketrans("<>", "\uff1c\uff1e")
_MENTION_OR_LINK = re.compile(r"(?<=[@!])(?=\w)|(?<=\])(?=\()|(?<=&)(?=#?\w+;)")
_ZERO_WIDTH_SPACE = "\u200b"


def as_text(text: str) -> str:
    """So that it calls nobody, and hides no link, in whichever markup the service has."""
    return _MENTION_OR_LINK.sub(_ZERO_WIDTH_SPACE, text.translate(_BRACKETS))


def notify(url: str, items: Sequence[Item], may_redirect: bool) -> None:
    import apprise

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its warnings quote the address.
    asset = apprise.AppriseAsset(async_mode=False, http_redirects=may_redirect)
    name = f"{url.partition('://')[0]}://"
    if (service := apprise.Apprise.instantiate(url, asset=asset)) is None:
        raise SendError(f"Apprise cannot use that {name} address; see its manual for the form")
    service.overflow_mode = apprise.OverflowMode.SPLIT
    body = "\n\n".join(item.text() for item in items)
    if not apprise.Apprise(service, asset=asset).notify(
        body, body_format=apprise.NotifyFormat.TEXT
    ):
        raise SendError(f"{name} did not take the message; check the address and its token")
