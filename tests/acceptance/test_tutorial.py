"""The tutorial's commands, run as one script, do what it says."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(900)]


def test_tutorial_leads_to_ones_own_webhook(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    commands = commands.replace("8099", str(port)).replace("trevi up\n", "trevi up --port 0\n")
    script = f"trap 'trevi down; kill $(jobs -p) || true' EXIT\n{commands}"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    done = subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    received = [it.strip() for it in done.stdout.splitlines() if it.startswith("Received")]
    assert received == re.findall(r"The receiver prints `(.*?)`", page) != []
