"""Tables 1 to 6 of Basili, Moschitti and Pazienza, "Language Sensitive Text Classification"."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from lstc.classifiers.cross_validation import out_of_fold
from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.profile.config import Inference, ProfileConfig, Weighting
from lstc.classifiers.profile.features import bag_of
from lstc.classifiers.profile.inference import Scut
from lstc.classifiers.profile.training import Trainer
from lstc.data.config import DEFAULT_PIPELINE
from lstc.data.examples import Examples, Progress
from lstc.data.taxonomy import Taxonomy
from lstc.evaluation.measure import Outcome, compare
from lstc.evaluation.metrics import averages, breakeven
from lstc.linguistics.analyser import Analyser
from lstc.util.arrays import Flags, Floats, Sparse
from trevi.reproduce import references
from trevi.reproduce.corpora import Split
from trevi.reproduce.findings import PaperClaim, Row, ScoreTable

# By the paper's names, in which a weighting alone means Scut.
_CLASSIFIERS: dict[str, tuple[Weighting, Inference, ProfileConfig]] = {
    "SMART": ("smart", "scut", ProfileConfig()),
    "SMART+RDS": ("smart", "rds", ProfileConfig()),
    "IWF": ("iwf", "scut", ProfileConfig()),
    "IWF+RDS": ("iwf", "rds", ProfileConfig()),
    "IWF+RDS-POS": ("iwf", "rds", ProfileConfig(pos=False)),
    "Rocchio": ("rocchio", "scut", ProfileConfig()),
    "Rocchio+RDS": ("rocchio", "rds", ProfileConfig()),
    "Rocchio+RDS-POS": ("rocchio", "rds", ProfileConfig(pos=False)),
    "Rocchio-POS+PN": ("rocchio", "scut", ProfileConfig(pos=False, names=True)),
}
_REFERENCES = {"kNN": references.knn, "Naive Bayes": references.naive_bayes}

# The paper's figures, in percent.
_TABLE_1 = {"kNN": 85, "Rocchio": 75, "Naive Bayes": 71}
_TABLE_2 = {"SMART": 63, "SMART+RDS": 72, "IWF+RDS": 76, "Rocchio": 62.78, "Rocchio+RDS": 71.60}
_TABLE_3 = {"Rocchio": 64.09, "Rocchio+RDS": 67.75, "IWF": 45.85, "IWF+RDS": 59.15}
_TABLE_4 = {
    "Rocchio": 78.46,
    "Rocchio+RDS": 80.52,
    "IWF": 62.21,
    "IWF+RDS": 66.80,
    "Rocchio-POS+PN": 76.72,
}
_TABLE_5 = {"IWF+RDS": (83.70, 70.86), "IWF+RDS-POS": (83.02, 70.56)}
_TABLE_6 = {"Rocchio+RDS": (80.39, 80.68), "Rocchio+RDS-POS": (79.91, 79.95)}

_CLAIMS = [
    ("RDS beats Scut under Rocchio", "Rocchio+RDS", "Rocchio"),
    ("RDS beats Scut under IWF", "IWF+RDS", "IWF"),
    ("RDS beats Scut under SMART", "SMART+RDS", "SMART"),
    ("Rocchio beats IWF", "Rocchio+RDS", "IWF+RDS"),
    ("POS helps Rocchio", "Rocchio+RDS", "Rocchio+RDS-POS"),
    ("POS helps IWF", "IWF+RDS", "IWF+RDS-POS"),
    ("POS and no names beats names and no POS", "Rocchio", "Rocchio-POS+PN"),
    ("kNN beats LSTC", "kNN", "Rocchio+RDS"),
    ("LSTC beats Naive Bayes", "Rocchio+RDS", "Naive Bayes"),
]


class LstcExperiments:
    """The experiments on one corpus. It is analysed once, and each classifier trained on demand."""

    def __init__(self, name: str, split: Split, progress: Progress) -> None:
        analyser = Analyser.for_pipeline(DEFAULT_PIPELINE, None)
        train, test = (Examples(side, "en", Taxonomy()) for side in split)
        self.name = name
        self.about = (
            f"{name} ({len(train.stories):,} training and {len(test.stories):,} test stories)"
        )
        self._ids = [story.id for story in test.stories]
        self._topics = sorted({*train.topics, *test.topics})
        self._labels, self._truth = train.truth(self._topics), test.truth(self._topics)
        stories = train.stories + test.stories
        analyses = list(progress(analyser.analyse_corpus(stories), len(stories)))
        self._train, self._test = analyses[: len(train.stories)], analyses[len(train.stories) :]
        self._trainer = functools.cache(self._make_trainer)
        self.outcome = functools.cache(self._run)

    def breakevens(self, paper: dict[str, float] | dict[str, int]) -> list[Row]:
        return [
            Row(
                name=name,
                paper=figure,
                ours=100 * breakeven(self.outcome(name).margins, self._truth),
            )
            for name, figure in paper.items()
        ]

    def recalls_and_precisions(self, paper: dict[str, tuple[float, float]]) -> list[Row]:
        rows = []
        for name, figures in paper.items():
            ours = averages(*self.outcome(name).tally.sum(axis=1))
            for kind, figure in zip(("recall", "precision"), figures, strict=True):
                rows.append(
                    Row(name=f"{name} {kind}", paper=figure, ours=100 * ours[f"micro_{kind}"])
                )
        return rows

    def ambiguous_share(self) -> float:
        """The percentage of features whose lemma also has another part of speech."""
        features = self._trainer(ProfileConfig()).vocabulary.features
        lemmas = Counter(feature.rpartition("/")[0] for feature in features)
        return 100 * sum(count for count in lemmas.values() if count > 1) / len(features)

    def claims(self) -> Iterator[PaperClaim]:
        for claim, better, worse in _CLAIMS:
            gap = compare(self.outcome(better), self.outcome(worse))["micro_f1"]
            yield PaperClaim.judged(claim, self.name, 100 * (gap.ours - gap.theirs), gap.p_value)

    def _make_trainer(self, features: ProfileConfig) -> Trainer:
        bags = [bag_of(analysis, features) for analysis in self._train]
        return Trainer(bags, self._labels, features, Hierarchy(self._topics, Taxonomy()))

    def _run(self, name: str) -> Outcome:
        if name in _REFERENCES:
            margins = self._reference_margins(_REFERENCES[name])
        else:
            weighting, inference, features = _CLASSIFIERS[name]
            margins = self._trainer(features).fit(weighting, inference).score(self._test).margins
        return Outcome(self._ids, self._topics, {}, margins, np.zeros(margins.shape), self._truth)

    def _reference_margins(self, scores: Callable[[Sparse, Flags, Sparse], Floats]) -> Floats:
        """A reference classifier's margins, on LSTC's features and with Scut, as in Table 1."""
        trainer, labels = self._trainer(ProfileConfig()), self._labels
        counts = trainer.counts
        held_out = out_of_fold(
            labels, lambda rest, fold: scores(counts[rest], labels[rest], counts[fold])
        )
        rule = Scut.fit(scores(counts, labels, counts), held_out, labels)
        unseen = trainer.vocabulary.count(
            [bag_of(analysis, ProfileConfig()) for analysis in self._test]
        )
        return rule.margins(scores(counts, labels, unseen))


def tables(
    reuters: LstcExperiments | None, ohsumed: LstcExperiments | None
) -> Iterator[ScoreTable]:
    def table(
        number: int, title: str, rows: list[Row], theirs: str, ours: LstcExperiments
    ) -> ScoreTable:
        note = f"Paper: {theirs}. Ours: {ours.about}."
        return ScoreTable(table=f"Table {number}", title=title, note=note, rows=rows)

    reuters3, private = "Reuters3", "the private TREVI-Reuters corpus"
    if reuters:
        cited = "others' results on Reuters3"
        yield table(
            1, "Reference classifiers, breakeven", reuters.breakevens(_TABLE_1), cited, reuters
        )
        yield table(2, "Breakeven", reuters.breakevens(_TABLE_2), private, reuters)
    if ohsumed:
        yield table(3, "Breakeven", ohsumed.breakevens(_TABLE_3), "the private HOS corpus", ohsumed)
    if reuters:
        yield table(4, "Breakeven", reuters.breakevens(_TABLE_4), reuters3, reuters)
        title = "With and without POS"
        yield table(5, title, reuters.recalls_and_precisions(_TABLE_5), private, reuters)
        ambiguous = Row(name="Ambiguous features", paper=8, ours=reuters.ambiguous_share())
        yield table(
            6, title, [*reuters.recalls_and_precisions(_TABLE_6), ambiguous], reuters3, reuters
        )
