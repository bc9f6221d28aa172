import numpy as np
import pytest
from peers import assigned, best_threshold, with_tuned_threshold
from sklearn.metrics import f1_score

import lstc

SEVERAL_TOPICS = [lstc.Story(id=str(n), body="x", source_topics=["a", "b"]) for n in range(10)]


@pytest.mark.parametrize("seed", range(3))
def test_no_threshold_has_a_better_micro_f1_than_the_chosen_one(seed):
    chance = np.random.default_rng(seed)
    truth = chance.random((30, 4)) < 0.4
    margins = np.round(truth + chance.normal(size=truth.shape), 1)  # Rounded, so that some tie.

    def micro_f1(threshold):
        return f1_score(truth, assigned(margins - threshold, SEVERAL_TOPICS), average="micro")

    best = max(map(micro_f1, [-np.inf, *np.unique(margins)]))
    assert micro_f1(best_threshold(margins, truth)) == pytest.approx(best)


def test_threshold_is_tuned_on_unseen_stories_and_the_last_fit_has_them_all():
    fitted, scored = [], []

    def peer(stories):
        scored.append({it.id for it in stories})
        return np.tile([-0.1, -0.2, -0.3], (len(stories), 1))

    def fit(stories, topics):
        fitted.append({it.id for it in stories})
        return peer

    tuned = with_tuned_threshold(fit, SEVERAL_TOPICS, ["a", "b", "c"])
    assert fitted[0].isdisjoint(scored[0])
    assert fitted[1] == {it.id for it in SEVERAL_TOPICS}
    assert (tuned(SEVERAL_TOPICS[:1]) > 0).tolist() == [[True, True, False]]
