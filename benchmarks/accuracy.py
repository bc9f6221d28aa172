"""TREVI's default model beside scikit-learn and fastText, and the starter model on real news.

    python benchmarks/accuracy.py DATA_DIR [CORPUS...]

DATA_DIR holds corpora/NAME/{train,test}.jsonl.gz and, for Portuguese, pipelines/pt_bosque_sm.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

import lstc
from lstc.data.config import DEFAULT_PIPELINE
from lstc.evaluation.measure import Evaluation, Outcome, measure
from lstc.linguistics.encoder import DEFAULT_ENCODERS, NONE
from lstc.util.arrays import Flags, Floats
from trevi.starter import starter_model

CORPORA = ["reuters21578", "ohsumed", "tribuna", "ag_news"]
PORTUGUESE = {"tribuna"}
MEDIA_TOPICS = {"Business": "medtop:04000000", "Sports": "medtop:15000000"}

Stories = list[lstc.Story]
Peer = Callable[[Stories], Floats]
"""A trained system: it gives margins, as stories by topics."""


def text_of(story: lstc.Story) -> str:
    return f"{story.title}\n{story.body}"


def truth_of(stories: Stories, topics: list[str]) -> Flags:
    return np.array([[it in (story.source_topics or ()) for it in topics] for story in stories])


def fit_scikit_learn(train: Stories, topics: list[str]) -> Peer:
    words = TfidfVectorizer(sublinear_tf=True)
    machines = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0))
    machines.fit(words.fit_transform(map(text_of, train)), truth_of(train, topics))
    return lambda test: machines.decision_function(words.transform(map(text_of, test)))


def fit_fast_text(train: Stories, topics: list[str]) -> Peer:
    words = TfidfVectorizer().build_analyzer()
    truth, shuffled = truth_of(train, topics), np.random.default_rng(0).permutation(len(train))
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for at in shuffled:
            labels = (f"__label__{topic}" for topic in np.flatnonzero(truth[at]))
            print(*labels, *words(text_of(train[at])), file=file, flush=True)
        loss = "softmax" if has_one_topic_each(train) else "ova"
        model = fasttext.train_supervised(
            file.name, epoch=50, lr=0.5, loss=loss, thread=1, verbose=0
        )

    def margins(test: Stories) -> Floats:
        scores = np.zeros((len(test), len(topics)))
        for row, story in enumerate(test):  # Its own `predict` is broken under NumPy 2.
            line = " ".join(words(text_of(story))) + "\n"
            for score, label in model.f.predict(line, -1, 0, "strict"):
                scores[row, int(label.removeprefix("__label__"))] = score
        return scores - 0.5

    return margins


def has_one_topic_each(stories: Stories) -> bool:
    return all(len(story.source_topics or ()) == 1 for story in stories)


def judged(margins: Floats, train: Stories, test: Stories, topics: list[str]) -> Evaluation:
    """A peer always keeps its top topic; and only that, where stories have one."""
    assigned = np.eye(len(topics), dtype=bool)[margins.argmax(axis=1)]
    assigned |= (margins > 0) & (not has_one_topic_each(train))
    ids, ones = [story.id for story in test], assigned.astype(float)
    return measure(Outcome(ids, topics, {}, ones - 0.5, ones, truth_of(test, topics)))


def show(system: str, found: Evaluation, is_calibrated: bool = False) -> None:
    figures = (
        "{:.3f} ({:.3f} to {:.3f})".format(getattr(found, name), *found.intervals[name])
        for name in ("micro_f1", "macro_f1")
    )
    calibration = f"{found.calibration_error:.3f}" if is_calibrated else ""
    print(f"  {system:<22}", *figures, calibration, sep="  ", flush=True)


def compare(data: Path, corpus: str, with_encoder: bool) -> None:
    train, test = (
        list(lstc.read_stories(data / "corpora" / corpus / f"{side}.jsonl.gz"))
        for side in ("train", "test")
    )
    print(f"{corpus}: micro-F1 and macro-F1 with 95% intervals, and calibration error")
    topics = sorted({topic for story in train + test for topic in story.source_topics or ()})
    pipeline = data / "pipelines" / "pt_bosque_sm" if corpus in PORTUGUESE else DEFAULT_PIPELINE
    show("TREVI", lstc.evaluate(lstc.train(train, pipeline=pipeline, encoder=NONE), test), True)
    if with_encoder and corpus not in PORTUGUESE:
        show("TREVI with the extra", lstc.evaluate(lstc.train(train), test), True)
    for name, fit in [("scikit-learn", fit_scikit_learn), ("fastText", fit_fast_text)]:
        show(name, judged(fit(train, topics)(test), train, test, topics))


def try_starter(data: Path) -> None:
    """It has seen nothing of this corpus. A story with no topic counts as wrong."""
    every = list(lstc.read_stories(data / "corpora" / "ag_news" / "test.jsonl.gz"))
    wanted = {it.id: MEDIA_TOPICS.get((it.source_topics or [""])[0]) for it in every}
    stories = [story for story in every if wanted[story.id]]
    print(f"The starter's first topic on {len(stories):,} Business and Sports stories of ag_news")
    for name, encoder in [("without the extra", NONE), ("with it", DEFAULT_ENCODERS["en"])]:
        os.environ["TREVI_ENCODER"] = encoder
        results = lstc.classify(starter_model(), stories)
        none = np.mean([not result.topics for result in results])
        right = np.mean([bool(it.topics) and it.topics[0].topic == wanted[it.id] for it in results])
        print(f"  {name}: right for {right:.1%}, and none for {none:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=[*CORPORA, "starter"])
    parser.add_argument("--extra-on", nargs="*", default=["ohsumed"], metavar="CORPUS")
    options = parser.parse_args()
    for corpus in options.corpora:
        if corpus == "starter":
            try_starter(options.data)
        else:
            compare(options.data, corpus, corpus in options.extra_on)


if __name__ == "__main__":
    main()
