"""Tables 2 to 4 of Gonçalves and Quaresma, "Text classification using tree kernels..."."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from lstc.classifiers.decision import lead
from lstc.classifiers.one_vs_rest import linear_machines
from lstc.classifiers.tree_kernel.classifier import features_of, weighed
from lstc.classifiers.tree_kernel.config import Representation, TreeConfig
from lstc.classifiers.tree_kernel.representations import choose, words_of
from lstc.classifiers.vocabulary import Vocabulary
from lstc.classifiers.weighting import idf
from lstc.data.examples import Examples, Progress
from lstc.data.taxonomy import Taxonomy
from lstc.errors import TreviError
from lstc.evaluation.metrics import averages
from lstc.evaluation.significance import paired_p_values, tallies
from lstc.linguistics.analyser import Analyser
from lstc.trees.discourse import Substitution
from lstc.trees.sentences import sentences
from lstc.util.arrays import Floats
from trevi.reproduce.corpora import Split
from trevi.reproduce.findings import SIGNIFICANT, Grid, GridRow, PaperClaim, Row, ScoreTable

MEASURES = [f"{mean}_{it}" for mean in ("micro", "macro") for it in ("precision", "recall", "f1")]
_MORPHOLOGICAL = "Morphological"

# The paper's figures, in thousandths, in the order of MEASURES.
_TABLE_2 = {
    "tre.tot": (812, 812, 812, 810, 788, 792),
    "tre.fcl": (789, 789, 789, 789, 765, 770),
    "tre.fcl1": (675, 674, 674, 544, 526, 530),
    "tre.fcl3": (699, 699, 699, 683, 667, 670),
    "tre.fcl5": (734, 734, 734, 720, 702, 706),
    "tre.fcl10": (782, 782, 782, 776, 757, 760),
    "seq.tot": (829, 829, 829, 821, 811, 814),
    "seq.fcl": (819, 819, 819, 814, 801, 804),
    "seq.fcl1": (672, 671, 671, 549, 534, 539),
    "seq.fcl3": (708, 708, 708, 698, 681, 686),
    "seq.fcl5": (761, 761, 761, 750, 738, 741),
    "seq.fcl10": (791, 791, 791, 779, 771, 772),
    "bag.tot": (857, 857, 857, 858, 842, 847),
    "bag.fcl": (824, 824, 824, 823, 809, 811),
    "bag.fcl1": (613, 613, 613, 605, 588, 594),
    "bag.fcl3": (734, 734, 734, 725, 707, 711),
    "bag.fcl5": (790, 790, 790, 782, 765, 768),
    "bag.fcl10": (815, 815, 815, 803, 793, 793),
}
_TABLE_3 = {
    "noun.dis": (655, 655, 655, 732, 599, 623),
    "noun.dis1": (364, 364, 364, 533, 278, 288),
    "noun.dis3": (484, 484, 484, 604, 418, 451),
    "noun.dis5": (545, 545, 545, 660, 481, 510),
    "noun.dis10": (593, 593, 593, 692, 538, 567),
    "noun.bag": (821, 821, 821, 816, 808, 810),
    "noun+pro.dis": (833, 833, 833, 831, 817, 820),
    "noun+pro.dis1": (471, 471, 471, 484, 437, 445),
    "noun+pro.dis3": (679, 679, 679, 671, 645, 651),
    "noun+pro.dis5": (740, 740, 740, 735, 710, 717),
    "noun+pro.dis10": (787, 787, 787, 780, 772, 773),
    "noun+pro.bag": (814, 814, 814, 822, 788, 788),
}
_TABLE_4 = {
    _MORPHOLOGICAL: (855, 855, 855, 854, 840, 844),
    "tre.tot": _TABLE_2["tre.tot"],
    "noun+pro.dis": _TABLE_3["noun+pro.dis"],
}
_CLAIMS = [
    ("The bag beats the syntactic tree", "bag.tot", "tre.tot"),
    ("The bag beats the sequence", "bag.tot", "seq.tot"),
    ("The sequence beats the syntactic tree", "seq.tot", "tre.tot"),
    ("All sentences beat the finite clauses", "tre.tot", "tre.fcl"),
    ("Substituting properties helps", "noun+pro.dis", "noun.dis"),
    ("The discourse structure beats the bag of its words", "noun+pro.dis", "noun+pro.bag"),
    ("The discourse structure beats the syntactic tree", "noun+pro.dis", "tre.tot"),
]
_SYNTACTIC: dict[str, Representation] = {"tre": "syntax", "seq": "sequence", "bag": "bag"}
_SUBSTITUTIONS: dict[str, Substitution] = {"noun": "names", "noun+pro": "properties"}


def config_of(name: str) -> TreeConfig:
    """The options of an experiment, from the paper's name for it, such as "tre.fcl3"."""
    family, _, variant = name.partition(".")
    kind, first = variant[:3], int(variant[3:]) if variant[3:] else None
    if family in _SYNTACTIC:
        return TreeConfig(
            representation=_SYNTACTIC[family],
            sentences="finite" if kind == "fcl" else "all",
            first=first,
        )
    return TreeConfig(
        representation="discourse" if kind == "dis" else "discourse-bag",
        substitution=_SUBSTITUTIONS[family],
        first=first,
    )


class TreeExperiments:
    """The experiments on one corpus, with the same features and SVMs as `trevi train`."""

    def __init__(self, name: str, split: Split, pipeline: str, progress: Progress) -> None:
        analyser = Analyser.for_pipeline(pipeline, None)
        train, test = (Examples(side, analyser.pipeline.language, Taxonomy()) for side in split)
        topics = sorted({*train.topics, *test.topics})
        self._labels, self._truth = train.truth(topics), test.truth(topics)
        if (self._labels.sum(axis=1) != 1).any() or len(topics) < 2:
            raise TreviError(
                f"These experiments need one of several topics a story, unlike {name}."
            )
        self._name = name
        self._note = (
            f"Paper: the private Público9510 corpus. Ours: {name} "
            f"({len(train.stories):,} training and {len(test.stories):,} test stories)."
        )
        self._sentences, self._lemmas, self._words = [], [], set[str]()
        stories = train.stories + test.stories
        for analysis in progress(analyser.analyse_corpus(stories), len(stories)):
            self._sentences.append(sentences(analysis))
            self._lemmas.append(Counter(filter(_is_word, map(str.lower, analysis.lemmas))))
            self._words.update(filter(_is_word, map(str.lower, analysis.words)))
        self._tally = functools.cache(self._run)

    def findings(self) -> Iterator[Grid | ScoreTable | PaperClaim]:
        yield self._grid("Table 2", "Syntactic information", _TABLE_2)
        yield self._grid("Table 3", "Semantic information", _TABLE_3)
        yield self._grid("Table 4", "Each linguistic level", _TABLE_4)
        yield self._types()
        for claim, better, worse in _CLAIMS:
            yield PaperClaim.judged(claim, self._name, *self._gain(better, worse))
        equal = "The discourse structure is as good as the morphological bag"
        yield PaperClaim.of_no_difference(
            equal, self._name, *self._gain("noun+pro.dis", _MORPHOLOGICAL)
        )

    def _grid(self, table: str, title: str, paper: Mapping[str, Sequence[int]]) -> Grid:
        ours = {name: averages(*self._tally(name).sum(axis=1)) for name in paper}
        best = {it: max(ours, key=lambda name: float(ours[name][it])) for it in MEASURES}

        def row(name: str) -> GridRow:
            against = {it: self._p_values(name, it) for it in set(best.values())}
            return GridRow(
                name=name,
                paper={
                    it: figure / 1_000 for it, figure in zip(MEASURES, paper[name], strict=True)
                },
                ours={it: ours[name][it] for it in MEASURES},
                as_good_as_best=[it for it in MEASURES if against[best[it]][it] >= SIGNIFICANT],
            )

        return Grid(table=table, title=title, note=self._note, rows=list(map(row, paper)))

    def _types(self) -> ScoreTable:
        config = config_of("noun+pro.bag")
        semantic = {word for it in self._sentences for word in words_of(choose(it, config), config)}
        rows = [
            Row(name="Distinct words", paper=70_743, ours=len(self._words)),
            Row(name="Distinct lemmas", ours=len({it for bag in self._lemmas for it in bag})),
            Row(name="In the discourse structures", paper=46_186, ours=len(semantic)),
        ]
        return ScoreTable(
            table="Section 4.3", title="Types", unit="types", note=self._note, rows=rows
        )

    def _gain(self, one: str, other: str) -> tuple[float, float]:
        """The lead of `one` over `other` in points of micro-F1, and its p-value."""
        first, second = (averages(*self._tally(it).sum(axis=1))["micro_f1"] for it in (one, other))
        return float(100 * (first - second)), self._p_values(one, other)["micro_f1"]

    def _p_values(self, one: str, other: str) -> dict[str, float]:
        return paired_p_values(self._tally(one), self._tally(other))

    def _run(self, name: str) -> Floats:
        features: Callable[[int], Mapping[str, float]]
        if name == _MORPHOLOGICAL:
            config, features = TreeConfig(representation="bag"), self._lemmas.__getitem__
        else:
            config = config_of(name)

            def features(story: int) -> Mapping[str, float]:
                return features_of(choose(self._sentences[story], config), config)

        vocabulary, train = Vocabulary.learn(map(features, range(len(self._labels))))
        test = vocabulary.count(list(map(features, range(len(self._labels), len(self._lemmas)))))
        weights = idf(train) if config.is_bag else None
        machines = linear_machines(weighed(train, weights), self._labels, config.cost)
        wins = lead(machines.decisions(weighed(test, weights))) > 0
        return tallies(wins & (np.diff(test.indptr)[:, None] > 0), self._truth)


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text))
