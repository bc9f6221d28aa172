"""Bring a deployment up, resize it, and wait until it is ready."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from deploy.configuration import check_path
from deploy.home import Home
from deploy.logs import LogReader
from deploy.settings import SERVERS, Settings, check_ports, free_ports
from deploy.supervisor import Supervisor
from lstc.cache import cache_root
from lstc.errors import ModelError, PipelineError, TreviError
from protocol.lexical import GetCatalogue
from protocol.snapshots import publish_model
from servers.database import is_owned
from trevi.lexical import lexical_access
from trevi.status import Status, survey

if TYPE_CHECKING:
    from lstc.examples import Progress
    from lstc.learning.model import Model

_log = logging.getLogger(__name__)
_READY_WITHIN_S = 60
_LONGER_FOR_EACH_PROCESS_S = 5
_FAILED_STARTS = 3


def up(home: Home, models: Sequence["Model"], progress: "Progress", **changes: Any) -> Status:
    """Start everything, with these changes to the stored settings; None changes nothing."""
    check_path(home.folder)
    home.create()
    supervisor = Supervisor(home)
    with home.changing():
        if supervisor.is_running() or any(is_owned(home.database(name)) for name in SERVERS):
            raise TreviError(
                f"The deployment in {home.folder} is already running; "
                "resize it with `trevi scale`, or stop it first with `trevi down`."
            )
        if changes.get("port") == 0:
            changes["port"] = free_ports(home.settings().host)
        settings = _changed(home.settings(), changes)
        check_ports(settings.host, settings.port)
        settings = publish(home, settings, models, progress)
        supervisor.start(settings, {"TREVI_CACHE": str(cache_root())})
        try:
            return _wait_until_ready(home, settings)
        except BaseException:
            supervisor.stop()
            raise


def publish(
    home: Home, settings: Settings, models: Sequence["Model"], progress: "Progress"
) -> Settings:
    """Make these models live, or the starter if none ever was, and save the settings."""
    from lstc.linguistics.fetching import locate
    from trevi.starter import starter_model

    for language, count in Counter(model.card.language for model in models).items():
        if count > 1:
            raise ModelError(f"Only one model can be live for the language {language!r}; give one.")
    with lexical_access(home) as lexical:
        live = {tag: model.card for tag, model in lexical.call(GetCatalogue()).models.items()}
        for card in (live | {model.card.language: model.card for model in models}).values():
            try:
                locate(card.pipeline)  # Here a fetch can be seen, and its failure explained.
            except PipelineError as error:
                raise PipelineError(
                    f"The model for {card.language!r} needs the spaCy pipeline {card.pipeline}. "
                    f"Restore it, or give another --model for that language. ({error})"
                ) from error
        for model in models or ([] if live else [starter_model(progress)]):
            publish_model(lexical, model.id, model.file.content)
    if models and settings.language is None:
        settings = _changed(settings, {"language": models[0].card.language})
        if live and settings.language not in live:
            _log.warning(
                "Stories that declare no language are now read as %r; --language changes that.",
                settings.language,
            )
    home.save(settings)
    return settings


def scale(home: Home, **changes: int) -> Status:
    settings = _changed(home.settings(), changes)
    with home.changing():
        Supervisor(home).resize(settings)
        home.save(settings)
        return _wait_until_ready(home, settings)


def _changed(settings: Settings, changes: dict[str, Any]) -> Settings:
    given = {name: value for name, value in changes.items() if value is not None}
    return Settings.model_validate(settings.to_record() | given)


def _wait_until_ready(home: Home, settings: Settings) -> Status:
    due = (
        time.monotonic() + _READY_WITHIN_S + _LONGER_FOR_EACH_PROCESS_S * len(settings.processes())
    )
    starts: dict[str, set[int]] = {}
    while True:
        status = survey(home)
        for process in status.processes:
            starts.setdefault(process.name, set()).update([process.pid] if process.pid else [])
        # One that an operator stopped is not on its way.
        awaited = [it.name for it in status.processes if not it.ready and it.state != "STOPPED"]
        if not awaited:
            return status
        failing = [name for name in awaited if len(starts[name]) >= _FAILED_STARTS]
        if failing or time.monotonic() > due:
            name = (failing or awaited)[0]
            last_words = "".join(line for _, line in LogReader(home.logs, name).read(last=1))
            raise TreviError(f"{name} did not start; `trevi logs {name}` ends: {last_words}")
        time.sleep(0.1)
