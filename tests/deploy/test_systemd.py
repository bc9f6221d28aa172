import os
import stat
import subprocess
from pathlib import Path

import pytest

from trevi.deploy.home import Home
from trevi.deploy.systemd import unit
from trevi.protocol.errors import TreviError

SYSTEMD = Path("/lib/systemd/systemd")
PROXY = 'http://me:p%40$s"w\\d@proxy.example:3128'


@pytest.fixture
def home(tmp_path):
    (home := Home(tmp_path / "a [home]")).create()
    return home


def test_password_goes_to_a_private_file(home):
    text = unit(home, "root", "/cache", {"https_proxy": PROXY, "SECRET": "hunter2"})
    assert ("proxy.example" in text, "hunter2" in text) == (False, False)
    assert f"EnvironmentFile={home.folder.parent}/a [[]home]/systemd.env\n" in text
    file = home.folder / "systemd.env"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert file.read_text() == 'https_proxy="http://me:p%40$s\\"w\\\\d@proxy.example:3128"\n'


@pytest.mark.skipif(not SYSTEMD.exists(), reason="systemd is not installed")
def test_systemd_reads_the_settings_as_they_were(home, tmp_path):
    given = {"HTTP_PROXY": "http://[fe80::1%25eth0]:80", "no_proxy": 'a, "b" $c\\n %h'}
    text = unit(home, "root", "/cache", given | {"SSL_CERT_FILE": "my ca.pem"})
    (file := tmp_path / "trevi.service").write_text(text)
    debugging = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    command = ["systemd-analyze", "verify", file]
    dump = subprocess.run(command, capture_output=True, text=True, env=debugging).stdout
    for name, value in (given | {"SSL_CERT_FILE": Path.cwd() / "my ca.pem"}).items():
        assert f"Environment: {name}={value}\n" in dump


def test_line_break_cannot_add_to_the_unit(home):
    with pytest.raises(TreviError, match="NO_PROXY"):
        unit(home, "root", "/cache", {"NO_PROXY": "a\nUser=root"})
