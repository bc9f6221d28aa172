import gc
import weakref

from lstc.data.lexicon import Entry, Lexicon
from lstc.data.story import Story
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.lookup.phrases import Phrases


def test_replaced_analyser_is_freed_at_once():
    """A worker seldom collects cycles, and builds a new analyser at each edit of the lexicon."""
    entries = [
        Entry(kind="name", text="Cargill", type="ORG"),
        Entry(kind="force", text="Cargill", topic="grain"),
        Entry(kind="term", text="wheat harvest"),
        Entry(kind="sense", text="buy", pos="VERB", id="1", type="possession"),
    ]
    kinds = (Analyser, Lexicon, Phrases, Entry)
    analyser = Analyser.for_pipeline("en_core_web_sm", None)
    analyser.warm_up()
    before = {id(it) for it in gc.get_objects() if type(it) in kinds}
    gc.disable()
    try:
        replaced = Analyser.for_pipeline("en_core_web_sm", Lexicon(entries))
        assert replaced.analyse(Story(title="Cargill buys the wheat harvest")).rules
        parts = [
            weakref.ref(it) for it in gc.get_objects() if type(it) in kinds and id(it) not in before
        ]
        del replaced
        assert len(parts) > 5
        assert [it() for it in parts if it() is not None] == []
    finally:
        gc.enable()
