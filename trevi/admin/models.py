"""Change which model is live. Each story keeps the model of its lease, so the wire never stops."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lstc.errors import ModelError
from trevi.protocol.lexical import ListModels, Published, RollBack
from trevi.protocol.proxy import Servers
from trevi.protocol.snapshots import fetch_model, publish_model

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


def history(lexical: Servers) -> list[Published]:
    return lexical.call(ListModels()).models


def named(models: Sequence[Published], model: str) -> Published:
    if found := next((it for it in models if it.id == model), None):
        return found
    raise ModelError(f"No model {model!r} was ever live; see `trevi models list`.")


def live_for(models: Sequence[Published], language: str) -> Published:
    live = {model.language: model for model in models if model.state == "live"}
    if language not in live:
        remedy = f"give --language {' or '.join(sorted(live))}" if live else "publish one first"
        raise ModelError(f"No model is live for the language {language!r}; {remedy}.")
    return live[language]
