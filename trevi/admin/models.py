"""Change which model is live. Each story keeps the model of its lease, so the wire never stops."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lstc.errors import ModelError
from trevi.deploy.home import Home
from trevi.protocol.lexical import ListModels, Published, RemoveModel, RollBack
from trevi.protocol.parser import GetParserStatus
from trevi.protocol.proxy import Servers
from trevi.protocol.snapshots import fetch_model, publish_model
from trevi.servers.ownership import is_owned

if TYPE_CHECKING:
    from lstc.models.model import Model


def check_loads(model: "Model") -> None:
    """Workers would wait for ever for a pipeline or an encoder that they cannot load."""
    from lstc.models.analyser import analyser_for

    model.warm_up()
    analyser_for(model.file, None).warm_up()


def fetch(lexical: Servers, model: str) -> "Model":
    from lstc.models.model import Model

    return Model(fetch_model(lexical, model), name=model)


def publish(lexical: Servers, model: "Model", replaces: str | None = None) -> None:
    check_loads(model)
    publish_model(lexical, model.id, model.file.content, replaces)


def roll_back(lexical: Servers, model: str) -> None:
    check_loads(fetch(lexical, model))
    lexical.call(RollBack(model=model))


def surplus(models: Sequence[Published], keep: int) -> list[Published]:
    """All but each language's latest replaced ones. Retraining needs those rolled back."""
    replaced: dict[str, list[Published]] = {}
    for it in models:
        if it.state == "replaced":
            replaced.setdefault(it.language, []).append(it)
    return [it for latest_first in replaced.values() for it in latest_first[keep:]]


def remove(home: Home, lexical: Servers, models: Sequence[Published]) -> None:
    """None is removed unless all can be."""
    in_use: list[str] = []
    if is_owned(home.database("parser")):  # A story's model is remembered only while that runs.
        with home.proxy("admin") as servers:
            in_use = servers.call(GetParserStatus()).models
    for it in models:
        if it.state == "live":
            raise ModelError(f"The model {it.id} is live; publish another one first.")
        if it.id in in_use:
            raise ModelError(
                f"Stories in the backlog still need the model {it.id}; try again soon."
            )
    for it in models:
        lexical.call(RemoveModel(model=it.id))


def history(lexical: Servers) -> list[Published]:
    return lexical.call(ListModels()).models


def named(models: Sequence[Published], model: str) -> Published:
    if found := next((it for it in models if it.id == model), None):
        return found
    raise ModelError(f"No stored model {model!r} was ever live; see `trevi models list`.")


def live_for(models: Sequence[Published], language: str) -> Published:
    live = {model.language: model for model in models if model.state == "live"}
    if language not in live:
        remedy = f"give --language {' or '.join(sorted(live))}" if live else "publish one first"
        raise ModelError(f"No model is live for the language {language!r}; {remedy}.")
    return live[language]
