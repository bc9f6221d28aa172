import json
import stat

import pytest

from trevi.deploy.home import Home
from trevi.deploy.logs import LogFollower
from trevi.deploy.supervisor_conf import check_path
from trevi.protocol.errors import TreviError


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    return home


def test_keys_are_private_and_made_once(home):
    before = {file: file.read_bytes() for file in (home.folder / "keys").glob("*.json")}
    home.create()
    assert len(before) == 6
    assert {file: file.read_bytes() for file in before} == before
    assert {stat.S_IMODE(file.stat().st_mode) for file in before} == {0o600}


def test_servers_bind_to_loopback_by_default(home):
    assert home.settings().bind_address("delivery") == "tcp://127.0.0.1:7412"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({"prot": 1}), "'prot'"),
        (json.dumps({"port": -1}), "'port'"),
        (json.dumps({"format": 2}), "upgrade"),
        ("{", "Invalid JSON"),
    ],
)
def test_bad_settings_are_explained(home, content, cause):
    home.settings_file.write_text(content)
    with pytest.raises(TreviError, match=cause):
        home.settings()


@pytest.mark.parametrize("path", ["/a/50%", "/a ;b", "/a #b", "/a\nb", "/a "])
def test_path_that_supervisor_would_misread_is_refused(path):
    with pytest.raises(TreviError, match="choose a folder"):
        check_path(path)


def test_logs_are_merged_by_time_and_read_once(tmp_path):
    first, second = "2030-01-01 00:00:01,000 one", "2030-01-01 00:00:02,000 two"
    (tmp_path / "parser.log").write_text(f"{second}\nunfini")
    (tmp_path / "parser-worker-1.log").write_text(f"{first}\n  its traceback\n")
    reader = LogFollower(tmp_path)
    assert reader.read(last=2) == [("parser-worker-1", "  its traceback"), ("parser", second)]
    with (tmp_path / "parser.log").open("a") as log:
        log.write("shed\n")
    assert reader.read() == [("parser", "unfinished")]
    assert [file.stem for file in LogFollower(tmp_path, "parser").files()] == ["parser"]
