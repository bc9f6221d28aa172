import shutil
import subprocess
from pathlib import Path

import pytest

from lstc import PipelineError
from lstc.linguistics.download import locate


@pytest.fixture
def installers(tmp_path, monkeypatch):
    """Stand-ins for conda and spaCy's downloader, which succeed if named in `working`."""
    calls, working = [], set()

    def run(command, **_):
        name = "conda" if command[0] == "conda" else "spacy"
        calls.append(name)
        if name not in working:
            return subprocess.CompletedProcess(command, 1, "", "no such package")
        prefix = command[4] if name == "conda" else command[-1].removeprefix("--target=")
        data = Path(prefix, "site-packages", "xx_test_sm", "xx_test_sm-3.8.0")
        data.mkdir(parents=True)
        (data / "config.cfg").touch()
        (data.parent / "meta.json").touch()
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setenv("TREVI_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(shutil, "which", lambda name: name if name == "conda" else None)
    return calls, working


@pytest.mark.parametrize(("works", "tried"), [("conda", ["conda"]), ("spacy", ["conda", "spacy"])])
def test_missing_pipeline_is_fetched_once(installers, caplog, works, tried):
    calls, working = installers
    working.add(works)
    with caplog.at_level("INFO"):
        assert locate("xx_test_sm") == locate("xx_test_sm")
    assert calls == tried
    assert caplog.text.count("Fetching the spaCy pipeline xx_test_sm") == 1


def test_failed_fetch_says_why_and_leaves_nothing_half_made(installers):
    with pytest.raises(PipelineError, match="conda: no such package"):
        locate("xx_test_sm")
    installers[1].add("conda")
    assert (locate("xx_test_sm") / "config.cfg").exists()


@pytest.mark.parametrize("name", ["/no/such/folder", "no/such/folder", "--help"])
def test_what_is_no_package_name_is_never_fetched(installers, name):
    with pytest.raises(PipelineError, match="no spaCy pipeline"):
        locate(name)
    assert installers[0] == []
