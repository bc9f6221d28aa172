"""The systemd unit that starts a deployment at boot, and starts supervisord again if it dies."""

import sys

from trevi.deploy.home import Home
from trevi.deploy.supervisor_conf import check_path

_UNIT = """\
[Unit]
Description=TREVI news router
Wants=network-online.target
After=network-online.target
RequiresMountsFor={home}
StartLimitIntervalSec=0

[Service]
Type=forking
User={user}
Environment={cache}
ExecStart={python} -P -m trevi up --home {home_argument}
ExecStop={python} -P -m trevi down --home {home_argument}
PIDFile={folder}/supervisord.pid
Restart=on-failure
RestartSec=2
TimeoutStartSec=15min
TimeoutStopSec=3min
# If memory runs out, supervisord restarts the one process that was ended.
MemoryMax=90%
OOMPolicy=continue
NoNewPrivileges=yes

[Install]
WantedBy=multi-user.target
"""


def unit(home: Home, user: str, cache: str) -> str:
    for path in (home.folder, sys.executable, cache):
        check_path(path)  # Its rules keep out systemd's % and line ends too.
    return _UNIT.format(
        user=user,
        cache=_quoted(f"TREVI_CACHE={cache}"),
        python=_quoted(sys.executable),
        folder=home.folder,
        home=_quoted(str(home.folder)),
        home_argument=_quoted(str(home.folder)).replace("$", "$$"),
    )


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"'))
