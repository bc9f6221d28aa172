"""The classifiers that LSTC is compared with (section 2.3), from scikit-learn.

Each takes training counts, their labels and the counts to score, and gives stories by topics.
"""

import numpy as np
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestNeighbors

from lstc.classifiers.weighting import rocchio
from lstc.util.arrays import Flags, Floats, Sparse

NEIGHBOURS = 30
# The best of 1, 0.1 and 0.01 on a held-out quarter of Reuters' training stories. Laplace's 1
# drowns a small topic's counts, which would make Naive Bayes a straw man.
SMOOTHING = 0.01


def knn(train: Sparse, labels: Flags, test: Sparse) -> Floats:
    """The nearest stories vote for their topics, each with its cosine, on Rocchio's vectors."""
    vectors = rocchio(train, labels).vectors
    nearest = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(labels)), metric="cosine")
    votes = nearest.fit(vectors(train)).kneighbors_graph(vectors(test), mode="distance")
    votes.data = 1 - votes.data
    return np.asarray(votes @ labels.astype(float))


def naive_bayes(train: Sparse, labels: Flags, test: Sparse) -> Floats:
    """The log odds of each topic against the rest, under the multinomial model."""
    odds = np.full((test.shape[0], labels.shape[1]), np.nan)
    for topic, members in enumerate(labels.T):
        if 0 < members.sum() < len(members):
            joint = MultinomialNB(alpha=SMOOTHING).fit(train, members).predict_joint_log_proba(test)
            odds[:, topic] = joint[:, 1] - joint[:, 0]
    return np.nan_to_num(odds, nan=np.nanmin(odds))  # A fold may lack a rare topic altogether.
