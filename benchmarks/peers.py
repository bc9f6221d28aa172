"""What the classifiers that TREVI is compared with share, and the plainest one: scikit-learn."""

from collections.abc import Callable

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

import lstc
from lstc.util.arrays import Flags, Floats

Stories = list[lstc.Story]
Peer = Callable[[Stories], Floats]
"""A trained classifier. It gives margins, as stories by topics: above zero means yes."""
Fit = Callable[[Stories, list[str]], Peer]
"""Trains a peer on stories, for a list of topics."""

_words = TfidfVectorizer().build_analyzer()


def text_of(story: lstc.Story) -> str:
    return f"{story.title}\n{story.body}"


def words_of(story: lstc.Story) -> str:
    """The words that scikit-learn finds, so that every peer starts from the same ones."""
    return " ".join(_words(text_of(story)))


def truth_of(stories: Stories, topics: list[str]) -> Flags:
    return np.array([[it in (story.source_topics or ()) for it in topics] for story in stories])


def has_one_topic_each(stories: Stories) -> bool:
    return all(len(story.source_topics or ()) == 1 for story in stories)


def assigned(margins: Floats, train: Stories) -> Flags:
    """A peer always keeps its top topic; and only that, where training stories have one each."""
    top = _top_topics(margins)
    return top if has_one_topic_each(train) else top | (margins > 0)


def with_tuned_threshold(fit: Fit, train: Stories, topics: list[str]) -> Peer:
    """Fit on all of `train`, with the threshold that is best for micro-F1 on a held-out fifth."""
    if has_one_topic_each(train):
        return fit(train, topics)
    rest, held_out = split_off_fifth(train)
    threshold = best_threshold(fit(rest, topics)(held_out), truth_of(held_out, topics))
    peer = fit(train, topics)
    return lambda stories: peer(stories) - threshold


def best_threshold(margins: Floats, truth: Flags) -> float:
    """The margin to exceed for the best micro-F1, given that each top topic is kept anyway."""
    ranked = np.where(_top_topics(margins), margins.max() + 1, margins)
    precision, recall, lowest_kept = precision_recall_curve(truth.ravel(), ranked.ravel())
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return float(np.nextafter(lowest_kept[f1[:-1].argmax()], -np.inf))


def _top_topics(margins: Floats) -> Flags:
    return np.eye(margins.shape[1], dtype=bool)[margins.argmax(axis=1)]


def split_off_fifth(train: Stories) -> list[Stories]:
    return train_test_split(train, test_size=0.2, random_state=0)


def fit_scikit_learn(train: Stories, topics: list[str]) -> Peer:
    words = TfidfVectorizer(sublinear_tf=True)
    machines = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0))
    machines.fit(words.fit_transform(map(text_of, train)), truth_of(train, topics))
    return lambda test: machines.decision_function(words.transform(map(text_of, test)))
