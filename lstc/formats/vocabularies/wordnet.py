"""Read each word's commonest sense from WordNet's sense index."""

from collections.abc import Iterator
from pathlib import Path

from lstc.data.lexicon import Entry
from lstc.errors import TreviError
from lstc.formats.stream import read_text

INDEX = "index.sense"

_POS = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}
_NOUN_CLASSES = """Tops act animal artifact attribute body cognition communication event feeling
    food group location motive object person phenomenon plant possession process quantity relation
    shape state substance time"""
_VERB_CLASSES = """body change cognition communication competition consumption contact creation
    emotion motion perception possession social stative weather"""
# WordNet's 45 lexicographer files, by number.
_CLASSES = [
    *("adj.all", "adj.pert", "adv.all"),
    *(f"noun.{name}" for name in _NOUN_CLASSES.split()),
    *(f"verb.{name}" for name in _VERB_CLASSES.split()),
    "adj.ppl",
]


def read_wordnet(path: Path) -> Iterator[Entry]:
    """From the index, or the folder that holds it.

    A sense's id is its sense key, which, unlike its offset, is the same in every build.
    """
    index = path / INDEX if path.is_dir() else path
    if not index.exists():
        raise TreviError(
            f"There is no {INDEX} in {index.parent}; "
            "name WordNet's dict folder (on Debian, install wordnet-sense-index)."
        )
    for number, line in enumerate(read_text(index).splitlines(), start=1):
        try:
            key, _, rank, _ = line.split()
            lemma, _, sense = key.partition("%")
            pos, semantic_class = sense.split(":")[:2]
            if rank == "1":
                yield Entry(
                    kind="sense",
                    text=lemma.replace("_", " "),
                    pos=_POS[pos],
                    id=key,
                    type=_CLASSES[int(semantic_class)],
                    language="en",
                )
        except (ValueError, LookupError):
            raise TreviError(
                f"{index}:{number}: this is no line of a WordNet sense index; get the file again."
            ) from None
