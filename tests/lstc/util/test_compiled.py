import os
import subprocess
import sys

import pytest

_PROGRAM = """
from lstc.util.compiled import compiled

@compiled
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.parametrize(("cache", "hits"), [("cache", "1"), ("__pycache__", "0")])
def test_read_only_install_and_home_use_trevi_s_cache_or_else_none(tmp_path, cache, hits):
    (program := tmp_path / "program.py").write_text(_PROGRAM)
    # Files in the way of both folders, since permissions do not stop root.
    (blocked := tmp_path / "__pycache__").touch()
    places = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "TREVI_CACHE": tmp_path / cache}
    settings = os.environ | {name: str(it) for name, it in places.items()} | {"NUMBA_CACHE_DIR": ""}

    def run():
        return subprocess.check_output([sys.executable, program], env=settings, text=True).split()

    assert [run(), run()] == [["42", "0"], ["42", hits]]
