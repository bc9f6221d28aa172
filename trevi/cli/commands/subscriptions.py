"""The commands that manage durable subscriptions and their destinations."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from trevi.admin.access import delivery_access
from trevi.cli.commands.subscribe import point_out_unknown_topics
from trevi.cli.inputs import InputErrors
from trevi.cli.options import AsJson, FirstOfStoryline, HomeOption, KeyOption, NoDuplicates
from trevi.cli.output import count_of, say, wants_table, write_json
from trevi.cli.subscription_tables import show_subscription, show_subscriptions, without_secrets
from trevi.client.client import Client
from trevi.client.manager import SubscriptionManager
from trevi.deploy.connections import Alerts
from trevi.deploy.home import Home
from trevi.deploy.supervisor import Supervisor
from trevi.protocol.destinations import Format
from trevi.protocol.errors import TreviError, first_fault
from trevi.protocol.subscriptions import SubscriptionInfo

app = typer.Typer(help="Standing queries, and the webhooks, e-mail and chat that they go to.")


def _text(text: str, metavar: str, **options: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, **options)


Name = Annotated[str, typer.Argument(help="The subscription's name.")]
Query = Annotated[str | None, _text("""As in 'wheat NEAR/5 "black sea"'.""", "QUERY")]
Webhook = Annotated[str | None, _text("Post each event here, signed.", "URL")]
Email = Annotated[str | None, _text("Mail each story to this address.", "ADDRESS")]
Notify = Annotated[str | None, _text("Send to chat, by an Apprise URL such as slack://…", "URL")]
Digest = Annotated[
    str | None, _text('Gather the stories: "daily 07:00 Europe/Rome" or "hourly".', "WHEN")
]
Template = Annotated[str | None, _text("Word each story so, as in '{{ title }}'.", "TEXT")]
WebhookFormat = Annotated[Format | None, typer.Option("--format", help="The webhook's.")]
Secret = Annotated[str | None, _text("The webhook's; by default, one is made.", "whsec_…")]


@app.command()
def add(
    name: Name,
    query: Query = None,
    webhook: Webhook = None,
    email: Email = None,
    notify: Notify = None,
    digest: Digest = None,
    template: Template = None,
    form: WebhookFormat = None,
    secret: Secret = None,
    no_duplicates: NoDuplicates = False,
    first_of_storyline: FirstOfStoryline = False,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Begin with the oldest story, not the next one.")
    ] = False,
    key: KeyOption = None,
    home: HomeOption = None,
) -> None:
    """Add one. With no destination, `trevi subscribe --name NAME` pulls its stories."""
    destination = {"webhook": webhook, "email": email, "notify": notify, "secret": secret}
    options: dict[str, Any] = {"digest": digest, "template": template, "format": form}
    options |= {"no_duplicates": no_duplicates, "first_of_storyline": first_of_storyline}
    with _manager(home, key) as manager:
        added = manager.add(name, query, from_start=from_start, **destination, **options)
    _say_saved("Added", added, Home(home, key))


@app.command()
def change(
    name: Name,
    query: Query = None,
    webhook: Webhook = None,
    email: Email = None,
    notify: Notify = None,
    digest: Digest = None,
    template: Template = None,
    form: WebhookFormat = None,
    secret: Secret = None,
    no_duplicates: NoDuplicates = False,
    first_of_storyline: FirstOfStoryline = False,
    repeats: Annotated[bool, typer.Option("--repeats", help="Undo those two.")] = False,
    key: KeyOption = None,
    home: HomeOption = None,
) -> None:
    """Change one, and keep its place. An empty value, as in --digest '', removes that part."""
    given = {"query": query, "webhook": webhook, "email": email, "notify": notify}
    given |= {"digest": digest, "template": template, "format": form, "secret": secret}
    changes: dict[str, Any] = {field: it or None for field, it in given.items() if it is not None}
    if no_duplicates or first_of_storyline or repeats:
        changes |= {"no_duplicates": no_duplicates, "first_of_storyline": first_of_storyline}
    if not changes:
        raise TreviError("Nothing is to be changed; give --query, a destination or an option.")
    with _manager(home, key) as manager:
        changed = manager.change(name, **changes)
    _say_saved("Changed", changed, Home(home, key))


@app.command("list")
def list_subscriptions(
    as_json: AsJson = False, key: KeyOption = None, home: HomeOption = None
) -> None:
    """Show them all, without their secrets."""
    with _manager(home, key) as manager:
        if wants_table(as_json):
            show_subscriptions(manager.list())
            return
        for it in manager.list():
            write_json(without_secrets(it).model_dump(exclude_none=True))


@app.command()
def show(
    name: Name, as_json: AsJson = False, key: KeyOption = None, home: HomeOption = None
) -> None:
    """Show one, with its secrets, its Atom address and its last deliveries."""
    with _manager(home, key) as manager:
        found = manager.show(name)
    if wants_table(as_json):
        show_subscription(found)
    else:
        write_json(found.to_record())


@app.command()
def pause(name: Name, key: KeyOption = None, home: HomeOption = None) -> None:
    """Send it nothing for now. Its stories wait."""
    with _manager(home, key) as manager:
        manager.pause(name)
    say(f"Paused {name}.")


@app.command()
def resume(name: Name, key: KeyOption = None, home: HomeOption = None) -> None:
    """Send it what has waited, and go on."""
    with _manager(home, key) as manager:
        manager.resume(name)
    say(f"Resumed {name}.")


@app.command()
def remove(name: Name, key: KeyOption = None, home: HomeOption = None) -> None:
    """Forget one."""
    with _manager(home, key) as manager:
        manager.remove(name)
    say(f"Removed the subscription {name}.")


@app.command("test")
def send_test(name: Name, key: KeyOption = None, home: HomeOption = None) -> None:
    """Send a test message to its destination."""
    with Client(home, key=key) as client:
        client.subscriptions.test(name)
    say("The destination took the test.")


@app.command()
def export(key: KeyOption = None, home: HomeOption = None) -> None:
    """Write them as JSON Lines that `import` reads. The webhooks' secrets are in it."""
    with _manager(home, key) as manager:
        for it in manager.list():
            if not it.in_settings:
                write_json(it.record().to_record())


@app.command("import")
def import_subscriptions(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines or a table: name, query, and webhook, email…")
    ],
    key: KeyOption = None,
    home: HomeOption = None,
) -> None:
    """Add many. One that exists is replaced, and keeps its place."""
    from trevi.cli.query_file import read_subscriptions

    mistakes, saved, unfiltered = InputErrors(), 0, []
    places, records = itertools.tee(read_subscriptions(file, mistakes.add))
    with _manager(home, key) as manager:
        outcomes = manager.put(record for _, record in records)
        for (place, record), refusal in zip(places, outcomes, strict=True):
            saved += refusal is None
            if refusal:
                mistakes.add(TreviError(f"{place}: {refusal}"))
            elif not record.keys() & {"query", "filter"}:
                unfiltered.append(record["name"])
    mistakes.sum_up()
    say(f"Imported {count_of(saved, 'subscription', 'subscriptions')}.")
    if unfiltered:
        say(f"With no query, {len(unfiltered):,} will get every story, as {unfiltered[0]!r} does.")
    mistakes.exit_if_any()


@app.command()
def configure(
    smtp: Annotated[str | None, _text("The mail server: smtp://USER@HOST:587.", "URL")] = None,
    smtp_password: Annotated[
        str | None, _text("The mail server's.", "TEXT", envvar="TREVI_SMTP_PASSWORD")
    ] = None,
    smtp_ca_file: Annotated[
        str | None, _text("The authority that signed its certificate, if private.", "FILE")
    ] = None,
    mail_from: Annotated[str | None, _text("The sender of all e-mail.", "ADDRESS")] = None,
    public_url: Annotated[str | None, _text("The desk's address, for links.", "URL")] = None,
    allow: Annotated[
        list[str] | None,
        _text("Let non-admins send to HOST, *.DOMAIN, @MAIL-DOMAIN or SERVICE://.", "WHERE"),
    ] = None,
    disallow: Annotated[list[str] | None, _text("Take an --allow back.", "WHERE")] = None,
    max_subscriptions: Annotated[
        int | None, _text("The most that each non-admin may have.", "N", min=0)
    ] = None,
    home: HomeOption = None,
) -> None:
    """Set the mail server and who may send where, with no restart, and show the settings."""
    (found := Home(home)).check_has_servers()
    given = {"smtp": smtp, "smtp_password": smtp_password, "mail_from": mail_from}
    given |= {
        "public_url": public_url,
        "smtp_ca_file": smtp_ca_file and str(Path(smtp_ca_file).resolve()),
    }
    with found.changing():
        settings = found.settings()
        allowed = dict.fromkeys(it.lower() for it in [*settings.alerts.allow, *(allow or ())])
        for entry in disallow or ():
            if allowed.pop(entry.lower(), True):
                raise TreviError(f"{entry!r} is not allowed now; give it as it is listed.")
        changes = {field: it or None for field, it in given.items() if it is not None}
        kept = dict(settings.alerts) | {"allow": [*allowed]}
        if max_subscriptions is not None:
            kept["max_subscriptions"] = max_subscriptions
        try:
            alerts = Alerts.model_validate(kept | changes)
        except ValidationError as error:
            raise TreviError(f"Cannot use that: {first_fault(error)}.") from None
        found.save(settings.model_copy(update={"alerts": alerts}))
    write_json(alerts.model_dump(exclude={"smtp_password"}, exclude_none=True))


@contextlib.contextmanager
def _manager(home: Path | None, key: Path | None) -> Iterator[SubscriptionManager]:
    """It works on a stopped deployment too."""
    found = Home(home, key)
    if found.is_joined() or Supervisor(found).is_running():
        with Client(home, key=key) as client:
            yield client.subscriptions
    else:
        found.settings()
        with delivery_access(found) as servers:
            yield SubscriptionManager(servers, found.subscriber_key())


def _say_saved(verb: str, it: SubscriptionInfo, home: Home) -> None:
    say(f"{verb} {it.name}.")
    if it.webhook:
        say("`trevi subscriptions show` gives the secret with which its receiver can check posts.")
    if it.obstacle:
        say(f"Its stories will wait. {it.obstacle}")
    point_out_unknown_topics(it.query, [], home)
