"""Language-sensitive text classification, with no servers.

    model = lstc.train(lstc.read_stories("archive.jsonl"))
    results = lstc.classify(model, lstc.read_stories("today.jsonl"))

The names below are the whole public API; the modules are not part of it.
"""

import importlib
import sys
from typing import TYPE_CHECKING

from lstc.data.lexicon import Lexicon
from lstc.data.result import Entity, Result, Topic
from lstc.data.story import Story
from lstc.errors import ModelError, PipelineError, StoryError, TreviError
from lstc.formats.reading import read_stories

if TYPE_CHECKING:
    from lstc.estimator import TopicClassifier
    from lstc.evaluation.measure import Evaluation
    from lstc.models.model import Model, load_model
    from lstc.offline import classify, evaluate
    from lstc.training.train import train

__all__ = [
    "Entity",
    "Evaluation",
    "Lexicon",
    "Model",
    "ModelError",
    "PipelineError",
    "Result",
    "Story",
    "StoryError",
    "Topic",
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
    "Evaluation": "lstc.evaluation.measure",
    "Model": "lstc.models.model",
    "load_model": "lstc.models.model",
    "TopicClassifier": "lstc.estimator",
    "classify": "lstc.offline",
    "evaluate": "lstc.offline",
    "train": "lstc.training.train",
}

# Users' pickles name a class by its module, so the modules of earlier releases must still import.
sys.modules["lstc.learning"] = sys.modules["lstc.learning.model"] = sys.modules[__name__]
sys.modules["lstc.story"] = sys.modules[Story.__module__]
sys.modules["lstc.result"] = sys.modules[Result.__module__]


def __getattr__(name: str) -> object:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'lstc' has no attribute {name!r}")
    return getattr(importlib.import_module(_ON_FIRST_USE[name]), name)
