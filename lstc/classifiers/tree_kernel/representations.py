"""A whole story, in each of the paper's representations (sections 3, 4.1 and 4.2)."""

from lstc.classifiers.tree_kernel.config import TreeConfig
from lstc.data.analysis import Analysis
from lstc.trees.discourse import discourse_tree
from lstc.trees.drs import drs_of
from lstc.trees.sentences import Sentence, has_full_clause, sentences
from lstc.trees.syntax import is_kept, syntactic_tree
from lstc.trees.tree import DUMMY, Tree


def selected(analysis: Analysis, config: TreeConfig) -> list[Sentence]:
    return choose(sentences(analysis), config)


def choose(every: list[Sentence], config: TreeConfig) -> list[Sentence]:
    """Select the sentences to represent. The headline counts as the first."""
    found = [sentence for sentence in every if any(map(is_kept, sentence))]
    if config.sentences == "finite":
        found = list(filter(has_full_clause, found))
    return found[: config.first]


def words_of(chosen: list[Sentence], config: TreeConfig) -> list[str]:
    """The leaves of the syntactic trees, or the words of the discourse structures."""
    if config.representation == "discourse-bag":
        trees = filter(None, (discourse_tree(drs_of(it), config.substitution) for it in chosen))
        nodes = (node for tree in trees for node in tree.bottom_up())
        return [node.label for node in nodes if node.label not in ("DRS", "LIST", "VAR")]
    words = (word for sentence in chosen for word in sorted(sentence, key=lambda word: word.at))
    return [word.lemma.lower() for word in words if is_kept(word)]


def tree_of(chosen: list[Sentence], config: TreeConfig) -> Tree:
    trees: list[Tree | None]
    if config.representation == "syntax":
        trees = [syntactic_tree(sentence) for sentence in chosen]
    elif config.representation == "discourse":
        trees = [discourse_tree(drs_of(sentence), config.substitution) for sentence in chosen]
    else:
        trees = [Tree(word, [DUMMY]) for word in words_of(chosen, config)]
    return Tree("TEXT", list(filter(None, trees)))
