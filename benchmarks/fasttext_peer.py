"""fastText, with fixed settings or with those that its auto-tuning finds."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import fasttext_pybind as fasttext
import numpy as np
from peers import Fit, Peer, Stories, has_one_topic_each, split_off_fifth, truth_of, words_of

from lstc.util.arrays import Floats

# What auto-tuning varies, and where it starts. fastText's own start, 5 epochs at a rate of 0.1,
# is meant for far larger corpora, and a search of minutes does not get far enough from it.
SETTINGS = {"epoch": 50, "lr": 0.5, "dim": 100, "wordNgrams": 1, "bucket": 0}


def fit_fast_text(train: Stories, topics: list[str], settings: dict[str, Any] = SETTINGS) -> Peer:
    model = _train(train, topics, **settings)

    def margins(test: Stories) -> Floats:
        scores = np.zeros((len(test), len(topics)))
        for row, story in enumerate(test):
            for score, label in model.predict(words_of(story) + "\n", -1, 0, "strict"):
                scores[row, int(label.removeprefix("__label__"))] = score
        return scores - 0.5

    return margins


def autotune_fast_text(train: Stories, topics: list[str], seconds: int) -> Fit:
    """fastText with the settings that its own search finds best on a held-out fifth.

    The search is bounded by the clock, so the CPU time that it got is printed. fastText itself
    counts the trials, on standard error.
    """
    rest, held_out = split_off_fifth(train)
    start = time.process_time()
    with _labelled_file(held_out, topics) as validation:
        model = _train(
            rest,
            topics,
            **SETTINGS,
            autotuneValidationFile=validation,
            autotuneDuration=seconds,
            autotunePredictions=round(truth_of(train, topics).sum(axis=1).mean()),
        )
    settings = {name: getattr(model.getArgs(), name) for name in SETTINGS}
    chosen = ", ".join(f"{name} {value:g}" for name, value in settings.items())
    print(f"  Auto-tuning and its last fit took {time.process_time() - start:.0f} CPU s: {chosen}")
    return partial(fit_fast_text, settings=settings)


def _train(train: Stories, topics: list[str], **settings: Any) -> Any:
    """Through the bindings: the wrapper cannot set a search's start, nor predict under NumPy 2."""
    loss = fasttext.loss_name.softmax if has_one_topic_each(train) else fasttext.loss_name.ova
    # No character n-grams: a single trial with them can outlast the whole search.
    fixed = {"model": fasttext.model_name.supervised, "loss": loss, "minn": 0, "maxn": 0}
    arguments, model = fasttext.args(), fasttext.fasttext()
    for name, value in (fixed | settings | {"minCount": 1, "thread": 1, "verbose": 0}).items():
        setattr(arguments, name, value)
    for name in fixed:
        arguments.setManual(name)
    with _labelled_file(train, topics) as arguments.input:
        fasttext.train(model, arguments)
    return model


@contextlib.contextmanager
def _labelled_file(stories: Stories, topics: list[str]) -> Iterator[str]:
    """Shuffled, since fastText learns in the file's order."""
    truth = truth_of(stories, topics)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for at in np.random.default_rng(0).permutation(len(stories)):
            labels = (f"__label__{topic}" for topic in np.flatnonzero(truth[at]))
            file.write(" ".join([*labels, words_of(stories[at])]) + "\n")
        file.flush()
        yield file.name
