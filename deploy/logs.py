"""Read and follow the log files of a deployment's processes."""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from trevi.deploy.settings import role_of

_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}")


class LogFollower:
    """Follows log files: each read gives (process, line) for the lines written since the last."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self._folder = folder
        self._prefix = prefix
        self._read_to: dict[Path, tuple[int, int]] = {}

    def files(self) -> list[Path]:
        """The log files of the chosen process or role, or all of them."""
        return [
            file
            for file in sorted(self._folder.glob("*.log"))
            if self._prefix in ("", file.stem, role_of(file.stem))
        ]

    def read(self, last: int | None = None) -> list[tuple[str, str]]:
        timed = [line for file in self.files() for line in deque(self._new_lines(file), last)]
        timed.sort(key=lambda line: line[0])
        return list(deque(((name, text) for _, name, text in timed), last))

    def follow(self) -> Iterator[tuple[str, str]]:
        while True:
            yield from self.read()
            time.sleep(0.25)

    def _new_lines(self, file: Path) -> Iterable[tuple[str, str, str]]:
        try:
            with file.open("rb") as log:
                inode, (seen, offset) = file.stat().st_ino, self._read_to.get(file, (0, 0))
                log.seek(offset if inode == seen else 0)  # A rotated log starts again.
                whole_lines, newline, unfinished = log.read().rpartition(b"\n")
                self._read_to[file] = inode, log.tell() - len(unfinished)
        except FileNotFoundError:
            return
        moment = ""
        for line in (whole_lines + newline).decode(errors="replace").splitlines():
            # A traceback has no times of its own, and stays with the line before it.
            moment = stamp[0] if (stamp := _TIME.match(line)) else moment
            yield moment, file.stem, line


def last_line(folder: Path, process: str) -> str:
    return "".join(line for _, line in LogFollower(folder, process).read(last=1))
