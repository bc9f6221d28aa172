"""The text of supervisord.conf."""

import re
import shlex
import sys
from pathlib import Path

from trevi.deploy.home import Home
from trevi.deploy.settings import SERVERS, ProcessRole, Settings
from trevi.protocol.errors import TreviError

# supervisor expands % twice in some options, and takes " ;" and " #" for comments even in quotes.
_UNWRITABLE = re.compile(r"%|\s[;#]|[^\S ]| $")

_HEADER = """\
; Written by `trevi up` and `trevi scale`, which discard any edits. See settings.json.

[unix_http_server]
file = {socket}
chmod = 0600

[supervisorctl]
serverurl = unix://{socket}

[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface

[supervisord]
directory = {home}
pidfile = {home}/supervisord.pid
logfile = {logs}/supervisord.log
childlogdir = {logs}
umask = 077
"""

# One section a process, and no groups: supervisor restarts a whole group when its size changes.
_PROGRAM = """
[program:{name}]
command = {command}
priority = {priority}
autorestart = true
startretries = 1000000
stopwaitsecs = {stop_wait_s}
redirect_stderr = true
stdout_logfile = {logs}/{name}.log
stdout_logfile_maxbytes = 10MB
stdout_logfile_backups = 3
"""


def check_path(path: Path | str) -> None:
    if found := _UNWRITABLE.search(str(path)):
        raise TreviError(
            f"supervisor cannot use the path {str(path)!r}, because of the {found[0]!r} in it; "
            "choose a folder without that."
        )


def render(home: Home, settings: Settings, socket: Path) -> str:
    for path in (home.folder, sys.executable, socket):
        check_path(path)
    header = _HEADER.format(socket=socket, home=home.folder, logs=home.logs)
    return header + "".join(
        _program(home, *process) for process in home.processes(settings).items()
    )


def _program(home: Home, name: str, role: ProcessRole) -> str:
    # -P keeps the working directory off the import path.
    command = [sys.executable, "-P", "-m", "trevi", "serve", role, "--supervised"]
    if role == "source":
        command += ["--name", name.partition("-")[2]]
    return _PROGRAM.format(
        name=name,
        command=shlex.join([*command, "--home", str(home.folder)]),
        priority=10 if role in SERVERS else 20,  # Workers stop first, and can still report.
        stop_wait_s=15 if role in SERVERS else 90,  # Time to finish the longest lease.
        logs=home.logs,
    )
