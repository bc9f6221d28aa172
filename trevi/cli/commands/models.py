"""The commands that choose the live models."""

from pathlib import Path
from typing import Annotated

import typer

from lstc.data.story import primary_language
from lstc.errors import ModelError, TreviError
from trevi.admin import models, starvation
from trevi.admin.access import delivery_access, lexical_access
from trevi.admin.processes import STARTER_LANGUAGE
from trevi.cli.options import AsJson, HomeOption
from trevi.cli.output import count_of, say, wants_table, write_json
from trevi.cli.tables import show_table
from trevi.deploy.home import Home

app = typer.Typer(help="Swap the live model, with no restart and no story lost.")


@app.command("list")
def list_models(as_json: AsJson = False, home: HomeOption = None) -> None:
    """Show every model that has been live, the latest first."""
    with lexical_access(Home(home)) as lexical:
        history = models.history(lexical)
    if wants_table(as_json):
        show_table(
            ["Model", "Language", "State", "Went live", "Method", "Examples", "Topics"],
            [(m.id, m.language, m.state, m.at, m.method, m.examples, m.topics) for m in history],
        )
    else:
        for model in history:
            write_json(model.to_record())


@app.command()
def publish(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A file, or an id from the list.")],
    home: HomeOption = None,
) -> None:
    """Make a model the live one for its language."""
    from lstc import load_model

    found = Home(home)
    with lexical_access(found) as lexical:
        is_id = not Path(model).exists() and model in {it.id for it in models.history(lexical)}
        loaded = models.fetch(lexical, model) if is_id else load_model(model)
        models.publish(lexical, loaded)
    say(f"Model {loaded.id} is live for {loaded.card.language!r}.")
    if loaded.card.language != (default := _default_language(found)):
        say(f"Stories that declare no language are still read as {default!r}.")
    _warn_of_starvation(found)


@app.command()
def rollback(
    model: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, the one before the live one.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="With no ID: whose model. By default, the deployment's.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Go back to an earlier model; again, to the one before that.

    Retraining then leaves out the corrections that only the models rolled back had learnt.
    """
    found = Home(home)
    with lexical_access(found) as lexical:
        history = models.history(lexical)
        if model is None:
            live = models.live_for(history, primary_language(language or _default_language(found)))
            if (model := live.previous) is None:
                raise ModelError(
                    f"There is no model before {live.id} to go back to; "
                    "make another live with `trevi models publish`."
                )
        target = models.named(history, model)
        models.roll_back(lexical, target.id)
    say(f"Model {target.id} is live for {target.language!r}.")
    _warn_of_starvation(found)


@app.command()
def remove(
    named: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    keep: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Remove all but each language's N latest replaced."),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Delete models that are no longer live, and give their room back to the disk."""
    if bool(named) == (keep is not None):
        raise typer.BadParameter("Give either ids from `trevi models list`, or --keep N.")
    with lexical_access(found := Home(home)) as lexical:
        history = models.history(lexical)
        chosen = [models.named(history, it) for it in named or ()]
        chosen = chosen if keep is None else models.surplus(history, keep)
        models.remove(found, lexical, chosen)
    say(f"Removed {count_of(len(chosen), 'model', 'models')}.")
    if any(it.state == "rolled back" for it in chosen):
        say("Retraining no longer leaves out what only the removed models had learnt.")


def _warn_of_starvation(home: Home) -> None:
    try:
        with lexical_access(home) as lexical, delivery_access(home) as delivery:
            for name, missing in starvation.missing_topics(lexical, delivery).items():
                say(starvation.describe(name, missing))
    except TreviError as error:
        say(f"Cannot tell whether the model has every subscription's topics: {error}")


def _default_language(home: Home) -> str:
    return home.settings().language or STARTER_LANGUAGE
