"""The tutorial's commands, typed into one shell, and its steps in a browser, do what it says."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, eventually

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(900)]
STEP = re.compile(r"```sh\n(.*?)```|prints `(.*?)`|(Open the link)", re.DOTALL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


def save_an_alert(page, link):
    page.goto(link)
    page.get_by_label("Search").fill("vaccin*")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Matching stories").wait_for()
    page.get_by_role("link", name="Save as alert").click()
    page.get_by_role("link", name="Hospitals offer flu vaccine").wait_for()
    page.get_by_label("E-mail address").fill("me@example.org")
    page.get_by_label("Name of the alert").fill("Vaccines")
    page.get_by_role("button", name="Save the alert").click()
    page.get_by_role("heading", name="Vaccines").wait_for()


def test_tutorial_leads_to_ones_own_webhook_and_e_mail(tmp_path, browser):
    text = (ROOT / "docs/tutorial.md").read_text().replace("trevi up\n", "trevi up --port 0\n")
    text = text.replace("8099", free_port()).replace("8025", free_port())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    screen = tmp_path / "screen.txt"

    def shows(words):
        if words in screen.read_text():
            return True
        assert shell.poll() is None, screen.read_text()
        return False

    with (
        screen.open("a") as output,
        subprocess.Popen(
            ["bash", "-e"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            text=True,
        ) as shell,
    ):
        print("trap 'trevi down; kill $(jobs -p) || true' EXIT", file=shell.stdin)
        for number, (commands, printed, browses) in enumerate(STEP.findall(text)):
            if browses:
                link = re.findall(r"http\S+\?token=\w+", screen.read_text())[-1]
                save_an_alert(browser.new_page(), link)
            print(f"{commands}echo 'Step {number} is done.'", file=shell.stdin, flush=True)
            eventually(lambda it=printed or f"Step {number} is done.": shows(it), within=400)

    assert shell.returncode == 0, screen.read_text()
    assert "To: me@example.org" in screen.read_text()
    received = re.findall(r"^Received .*\S", screen.read_text(), re.MULTILINE)
    assert received == re.findall(r"The receiver prints `(.*?)`", text) != []
