"""Fetch missing spaCy pipelines in the background, while the worker does other languages."""

import threading
import time

from lstc.data.story import Story
from lstc.errors import PipelineError
from lstc.linguistics.pipeline import Pipeline
from trevi.protocol.retry import retry

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1, 60


class MissingPipelines:
    def __init__(self) -> None:
        self._reasons: dict[str, str] = {}

    def reason(self, pipeline: str) -> str | None:
        """Why it cannot be used yet, with the remedy; None if it can."""
        return self._reasons.get(pipeline)

    def add(self, pipeline: str, error: PipelineError) -> None:
        self._reasons[pipeline] = str(error)
        threading.Thread(target=self._await, args=(pipeline,), daemon=True).start()

    def _await(self, pipeline: str) -> None:
        def load() -> None:
            try:
                Pipeline(pipeline).parse(Story(title="Ready."))
            except PipelineError as error:
                self._reasons[pipeline] = str(error)
                raise

        try:
            time.sleep(_FIRST_PAUSE_S)
            retry(
                load, PipelineError, first_pause_s=_FIRST_PAUSE_S, longest_pause_s=_LONGEST_PAUSE_S
            )
        finally:
            del self._reasons[pipeline]
