"""A frozen release's folder."""

import json
import random
import shutil
import socket
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import Cluster

_PORT_BLOCK = 10


@dataclass(frozen=True)
class Release:
    folder: Path

    @property
    def commit(self):
        return self.folder.name

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def copy_home(self, folder):
        """As an upgrade finds it, but for the ports, which must be free here."""
        shutil.copytree(self.folder / "home", folder)
        (folder / "logs").mkdir()
        settings = self.read("home/settings.json") | {"port": _free_ports()}
        (folder / "settings.json").write_text(json.dumps(settings))
        return Cluster(folder)

    def fill_in(self, name, home):
        """The text of a file that has placeholders for its paths."""
        text = (self.folder / name).read_text()
        return text.replace("@HOME@", str(home)).replace("@PYTHON@", sys.executable)


RELEASES = [Release(it) for it in sorted(Path(__file__).with_name("releases").glob("*/"))]


def _free_ports():
    while True:
        first = random.SystemRandom().randrange(10_000, 32_000, _PORT_BLOCK)
        try:
            for port in range(first, first + _PORT_BLOCK):
                socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return first
