"""The package as a user gets it: built, installed elsewhere, and run with an empty cache."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT, records

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1_200)]


def test_demo_runs_from_the_wheel(tmp_path):
    def run(*command):
        environment = os.environ | {"TREVI_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", *tmp_path.glob("trevi_news-*.whl"))
    results = records(run("venv/bin/trevi", "demo"))
    assert len(results) == 34
    assert sum(bool(result["topics"]) for result in results) > 25
