"""Webhook signatures, as the Standard Webhooks specification has them."""

import base64
import binascii
import hmac
import secrets

from lstc.errors import TreviError

_PREFIX = "whsec_"
_KEY_BYTES = range(24, 65)


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def key_of(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.strip().removeprefix(_PREFIX).encode(), validate=True)
    except binascii.Error:
        key = b""
    if len(key) not in _KEY_BYTES:
        raise TreviError(
            f"A webhook secret is {_PREFIX} and then 24 to 64 bytes in base64; "
            "give one like that, or none, and TREVI makes it."
        )
    return key


def signed_headers(key: bytes, message: str, now: int, body: bytes) -> dict[str, str]:
    signature = hmac.digest(key, f"{message}.{now}.".encode() + body, "sha256")
    return {
        "webhook-id": message,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
