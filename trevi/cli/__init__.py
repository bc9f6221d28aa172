"""The `trevi` command. Its commands import NumPy and spaCy only when they need them."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from lstc.errors import TreviError
from trevi.cli.commands import (
    backup,
    clock,
    corrections,
    demo,
    deployment,
    desk,
    feed,
    group,
    hosts,
    keys,
    lexicon,
    match,
    migrate,
    models,
    offline,
    parse,
    reproduce,
    subscribe,
    subscriptions,
    teach,
    train,
)
from trevi.cli.options import HomeOption
from trevi.cli.output import SayHandler, say

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _add(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_add("Start here", demo.demo, desk.desk)
_add("With no servers", offline.read, train.train, offline.evaluate, offline.classify, match.match)
_add("With no servers", group.group)
app.add_typer(reproduce.app, name="reproduce", rich_help_panel="With no servers")
_add("Language", parse.parse)
app.add_typer(lexicon.app, name="lexicon", rich_help_panel="Language")
_add("The wire", feed.feed, subscribe.subscribe, subscribe.unsubscribe)
app.add_typer(subscriptions.app, name="subscriptions", rich_help_panel="The wire")
_add("Getting better", teach.teach, corrections.correct, corrections.retrain)
app.add_typer(models.app, name="models", rich_help_panel="Getting better")
_add("The servers", deployment.up, deployment.status, deployment.scale, deployment.logs)
_add("The servers", deployment.down, deployment.serve, deployment.systemd)
app.command(rich_help_panel="The servers", context_settings=deployment.PASS_ON)(deployment.ctl)
app.add_typer(backup.app, name="parked", rich_help_panel="The servers")
_add("The servers", backup.check, backup.backup, backup.restore, backup.reset)
_add("The servers", migrate.migrate, hosts.handover)
app.add_typer(hosts.app, name="hosts", rich_help_panel="The servers")
app.add_typer(clock.app, name="clock", rich_help_panel="The servers")
_add("Access", keys.invite)
app.add_typer(keys.app, name="keys", rich_help_panel="Access")
app.add_typer(desk.app, name="tokens", rich_help_panel="Access")


@app.callback(invoke_without_command=True)
def trevi(
    context: typer.Context,
    home: HomeOption = None,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A news router: a wire goes in, and each subscriber gets the stories on their topics."""
    if home:
        os.environ["TREVI_HOME"] = str(home)  # Where the command's own --home looks next.
    if show_version or not context.invoked_subcommand:
        typer.echo(f"trevi {version('trevi-news')}" if show_version else context.get_help())
        raise typer.Exit


def main() -> None:
    # TREVI scales by processes; a BLAS thread a core in each would only fight over them.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # A batch makes thousands of objects and no cycles; by default each would set off collections.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Python's last collection would be a quarter of a short command.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up as on Ctrl-C.
    logging.basicConfig(handlers=[SayHandler()], format="%(message)s")
    for package in ("lstc", "trevi"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        if sys.stdout is None:
            raise TreviError("Standard output is closed; send it to a file, or to /dev/null.")
        sys.exit(app(prog_name="trevi", standalone_mode=False))
    except TreviError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        say(f"Cannot use {error.filename or 'the output'} ({error.strerror}); check the disk.")
        os._exit(1)  # An ordinary exit would try the failed output again.
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        mistake = " ".join(error.format_message().split())
        say(f"{mistake} See `{context.command_path if context else 'trevi'} --help`.")
        sys.exit(error.exit_code)
