"""The package as a user gets it: from a wheel or from git, and run with an empty cache."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1_200)]

SCRIPT = """
import importlib.metadata
import trevi, trevi.cli, trevi.admin.processes

names = importlib.metadata.packages_distributions()
print(*sorted(name for name in names if "trevi-news" in names[name]))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It has the wheel, and an environment with the wheel's dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    run(folder, sys.executable, "-m", "build", "--outdir", folder, ROOT)
    run(folder, sys.executable, "-m", "venv", "venv")
    run(folder, "venv/bin/pip", "install", "--quiet", wheel_in(folder))
    return folder


def run(folder, *command):
    environment = os.environ | {"TREVI_CACHE": str(folder / "cache"), "PYTHONPATH": ""}
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def wheel_in(folder):
    (wheel,) = folder.glob("trevi_news-*.whl")
    return wheel


def test_demo_runs_from_the_wheel_and_can_be_piped_as_a_table(folder):
    header, *rows = run(folder, "venv/bin/trevi", "demo", "--table").splitlines()
    assert header.split() == ["Seq", "Headline", "Topics", "Because"]
    stories = [row for row in rows if row[:1].isdigit()]
    assert len(stories) == 34
    assert sum(" none " not in row for row in stories) > 25


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_script_may_be_named_as_one_of_our_folders(folder, source):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    package = wheel_in(folder) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run(folder, "venv/bin/pip", "install", "--quiet", "--force-reinstall", "--no-deps", package)
    for name in ("deploy.py", "protocol.py", "servers.py"):
        (folder / name).write_text(SCRIPT)
        assert run(folder, "venv/bin/python", name).split() == ["lstc", "trevi"]
