"""The syntactic tree (section 3.1): constituents projected from the dependencies."""

from lstc.trees.sentences import Sentence, Word
from lstc.trees.tree import Tree

# The word classes that are kept, and the phrase that each heads.
_PHRASES = {
    "NOUN": "NP",
    "PROPN": "NP",
    "PRON": "NP",
    "ADJ": "ADJP",
    "ADV": "ADVP",
    "VERB": "VP",
    "AUX": "VP",
}


def is_kept(word: Word) -> bool:
    return word.pos in _PHRASES and any(map(str.isalnum, word.lemma))


def syntactic_tree(sentence: Sentence) -> Tree | None:
    """Project a tree from a sentence's dependencies.

    A word with dependents heads a phrase. A pruned word's dependents attach to its head.
    """
    projected: dict[Word, list[Tree]] = {}
    for word in reversed(sentence):
        parts = [(it.at, tree) for it in word.dependents for tree in projected.pop(it)]
        if is_kept(word):
            parts.append((word.at, Tree(word.pos, [word.lemma.lower()])))
        trees = [tree for _, tree in sorted(parts, key=lambda part: part[0])]
        is_phrase = is_kept(word) and len(trees) > 1 and word.head
        projected[word] = [Tree(_phrase(word), trees)] if is_phrase else trees
    return Tree("S", top) if (top := projected[sentence[0]]) else None


def _phrase(head: Word) -> str:
    if head.is_tensed:
        return "S"
    return "PP" if head.preposition else _PHRASES[head.pos]
