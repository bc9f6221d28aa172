"""The commands that manage the desk's tokens, and print its sign-in link."""

from typing import Annotated

import typer

from trevi.admin.access import delivery_access
from trevi.cli.options import AsJson, HomeOption
from trevi.cli.output import count_of, say, wants_table, write_json
from trevi.cli.tables import show_table
from trevi.deploy import tokens
from trevi.deploy.home import Home
from trevi.protocol.errors import TreviError
from trevi.protocol.subscriptions import CloseSubscriptions
from trevi.servers.ownership import is_owned

app = typer.Typer(help="Who may use the desk and its HTTP interface.")


def desk(
    name: Annotated[str, typer.Argument(help="Whose token to use.")] = tokens.OPERATOR,
    secret: Annotated[bool, typer.Option("--token", help="Print only the token.")] = False,
    home: HomeOption = None,
) -> None:
    """Print a link that signs you in to the desk."""
    found = Home(home)
    token = tokens.named(found, name)
    if token is None:
        raise TreviError(f"No token is named {name!r}; make one with `trevi tokens add`.")
    if not is_owned(found.desk_index):
        say("The desk is not running; start it with `trevi up --desk`.")
    print(token.secret if secret else tokens.sign_in_link(found, name))


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Whose it is.")],
    read_only: Annotated[
        bool, typer.Option("--read-only", help="It may not feed, correct or retry.")
    ] = False,
    own_subscriptions: Annotated[
        bool,
        typer.Option(
            "--own-subscriptions", help="It may read the wire, and manage only its own alerts."
        ),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Make a token, and print it."""
    print(tokens.add(Home(home), name, read_only, own_subscriptions).secret)
    say(f"Keep it secret. `trevi desk {name}` gives it as a link for a browser.")


@app.command("list")
def list_tokens(as_json: AsJson = False, home: HomeOption = None) -> None:
    """Show who has a token."""
    listed = tokens.listed(Home(home))
    if wants_table(as_json):
        show_table(["Name", "May"], [(it.name, _rights(it)) for it in listed])
    else:
        for token in listed:
            limited = {"own_subscriptions": True} if token.own_subscriptions else {}
            write_json({"name": token.name, "read_only": token.read_only, **limited})


@app.command()
def revoke(name: str, home: HomeOption = None) -> None:
    """Shut a token out at once, on its open streams too, and pause its own subscriptions."""
    tokens.revoke(found := Home(home), name)
    say(f"Revoked {name}.")
    if tokens.is_closed(found, name):
        try:
            with delivery_access(found) as servers:
                count = servers.call(CloseSubscriptions(account=name)).paused
        except TreviError as error:
            raise TreviError(f"{error} Then revoke it again, to pause its subscriptions.") from None
        say(f"Paused {count_of(count, 'subscription', 'subscriptions')}.")


def _rights(token: tokens.Token) -> str:
    if token.own_subscriptions:
        return "read, and manage its own subscriptions"
    return "read" if token.read_only else "read and write"
