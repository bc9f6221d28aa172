"""Language-sensitive text classification, with no servers.

    model = lstc.train(lstc.read_stories("archive.jsonl"))
    results = lstc.classify(model, lstc.read_stories("today.jsonl"))

The names below are the whole public API; the modules are not part of it.
"""

import importlib
from typing import TYPE_CHECKING

from lstc.errors import ModelError, PipelineError, StoryError, TreviError
from lstc.formats.reading import read_stories
from lstc.result import Result
from lstc.story import Story

if TYPE_CHECKING:
    from lstc.estimator import TopicClassifier
    from lstc.learning.model import Model, load_model
    from lstc.offline import classify, evaluate
    from lstc.training import train

__all__ = [
    "Model",
    "ModelError",
    "PipelineError",
    "Result",
    "Story",
    "StoryError",
    "TopicClassifier",
    "TreviError",
    "classify",
    "evaluate",
    "load_model",
    "read_stories",
    "train",
]

# These bring NumPy and SciPy, which a client that only feeds or subscribes should not wait for.
_ON_FIRST_USE = {
    "Model": "lstc.learning.model",
    "load_model": "lstc.learning.model",
    "TopicClassifier": "lstc.estimator",
    "classify": "lstc.offline",
    "evaluate": "lstc.offline",
    "train": "lstc.training",
}


def __getattr__(name: str) -> object:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'lstc' has no attribute {name!r}")
    return getattr(importlib.import_module(_ON_FIRST_USE[name]), name)
