"""docs/protocol.md is enough to write a client from."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT
from trevi.protocol import delivery, dispatch, lexical, parser, subscriptions

MANUAL = (ROOT / "docs" / "protocol.md").read_text()
BLOCK_OUR_PACKAGES = "import sys; sys.modules.update(trevi=None, lstc=None, protocol=None)\n"


def test_its_client_feeds_and_subscribes_with_only_pyzmq_and_msgpack(cluster):
    (client,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    command = [sys.executable, "-c", BLOCK_OUR_PACKAGES + client, cluster.home.folder]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("wheat-1 ['grain']\n", "")
    behind = {it["name"]: it["behind"] for it in cluster.status()["subscriptions"]}
    assert behind["example"] == 0


@pytest.mark.parametrize(
    "request_type",
    [it for part in (parser, lexical, delivery, subscriptions, dispatch) for it in part.REQUESTS],
)
def test_it_gives_every_method_with_its_roles_and_fields(request_type):
    section = MANUAL.split(f"## The {request_type.server} server")[1].split("\n## ")[0]
    (row,) = [
        line for line in section.splitlines() if line.startswith(f"| `{request_type.method}`")
    ]
    _, _, roles, params, result, _ = row.split("|")
    assert roles.strip() == ", ".join(request_type.roles)
    assert set(request_type.model_fields) <= set(re.findall(r"\w+", params))
    assert set(request_type.reply_type().model_fields) <= set(re.findall(r"\w+", result))
