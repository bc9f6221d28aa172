"""Write each event to a file of its own."""

import re
from pathlib import Path

from lstc.data.result import Result
from lstc.data.story import digest
from lstc.util.atomic import write_atomically
from trevi.connectors.outputs.rendering import heading, render
from trevi.protocol.destinations import Format


def write_file(folder: Path, result: Result, form: Format) -> None:
    if content := render(result, form):
        write_atomically(folder / file_name(result, form), heading(form) + content)


def file_name(result: Result, form: Format) -> str:
    """Names sort in the log's order, and an event that comes again replaces its own file."""
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", result.id))[-60:]
    suffix = "csv" if form == "csv" else "json"
    return f"{result.seq:012}-{result.event}-{readable}-{digest(result)[:8]}.{suffix}"
