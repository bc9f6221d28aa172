"""The systemd unit that starts a deployment at boot, and starts supervisord again if it dies."""

import glob
import os
import sys
from collections.abc import Mapping

from trevi.deploy.home import Home
from trevi.deploy.supervisor_conf import check_path
from trevi.protocol.errors import TreviError
from trevi.protocol.files import write_atomically

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_SWITCHES = ("TREVI_CACHE_MB", "TREVI_SPACY_SPEEDUPS")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")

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
{environment}
ExecStart={python} -P -m trevi up --home {home_argument}
ExecStop={python} -P -m trevi down --home {home_argument}
PIDFile={folder}/supervisord.pid
Restart=on-failure
RestartSec=2
# `trevi up` fails by itself, unless something is still loading.
TimeoutStartSec=infinity
TimeoutStopSec=3min
# If memory runs out, supervisord restarts the one process that was ended.
MemoryMax=90%
OOMPolicy=continue
NoNewPrivileges=yes

[Install]
WantedBy=multi-user.target
"""


def unit(home: Home, user: str, cache: str, environ: Mapping[str, str]) -> str:
    """The unit's text. Anyone can read it, so a proxy's password goes to a private file instead."""
    for path in (home.folder, sys.executable, cache):
        check_path(path)  # Its rules keep out systemd's % and line ends too.
    carried = {"TREVI_CACHE": cache} | _carried(environ)
    secret = {name: it for name, it in carried.items() if name.upper() in _PROXIES and "@" in it}
    lines = [
        "Environment=" + _quoted(f"{name}={value}").replace("%", "%%")
        for name, value in carried.items()
        if name not in secret
    ]
    if secret:
        text = "".join(f"{name}={_quoted(value)}\n" for name, value in secret.items())
        write_atomically(file := home.folder / "systemd.env", text.encode(), mode=0o600)
        lines.append("EnvironmentFile=" + glob.escape(str(file).replace("\\", "\\\\")))
    return _UNIT.format(
        user=user,
        environment="\n".join(lines),
        python=_quoted(sys.executable),
        folder=home.folder,
        home=_quoted(str(home.folder)),
        home_argument=_quoted(str(home.folder)).replace("$", "$$"),
    )


def _carried(environ: Mapping[str, str]) -> dict[str, str]:
    found = {
        name: it for name, it in environ.items() if it and name.upper() in (*_PROXIES, *_SWITCHES)
    }
    for name in filter(environ.get, _CERTIFICATES):  # The service starts in another folder.
        paths = filter(None, environ[name].split(os.pathsep))
        found[name] = os.pathsep.join(map(os.path.abspath, paths))
    for name, value in found.items():
        if not value.isprintable():
            raise TreviError(f"{name} has a character that systemd cannot carry; set it again.")
    return dict(sorted(found.items()))


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"'))
