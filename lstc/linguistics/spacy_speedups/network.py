"""spaCy's convolutional tok2vec, for prediction alone, in one compiled loop a layer."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from lstc.linguistics.spacy_speedups.layers import Floats, Maxout
from lstc.linguistics.spacy_speedups.memo import BatchMemo, token_keys

Layer = Model[Any, Any]

# What the tokenizer alone decides.
LEXICAL = {"ORTH", "LOWER", "NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"}
_TRAINED = {"tok2vec", "tagger", "morphologizer", "trainable_lemmatizer", "parser", "ner"}
# BLIS, spaCy's choice, falls back on a slow generic kernel on processors newer than itself.
_OPS = NumpyOps(use_blis=False)


def speed_up_networks(nlp: Language) -> None:
    """Replace the known tok2vec networks in place. The pipeline can then only predict."""
    for name, component in nlp.pipeline:
        model = getattr(component, "model", None)
        if not isinstance(model, Model) or type(model.ops) is not NumpyOps:
            continue
        if has_known_network(nlp, name):
            network = next(node for node in model.walk() if node.has_ref("encode"))
            network.layers[:] = [Model("speedup", Tok2Vec(network).forward)]
        for node in model.walk():
            node.ops = _OPS


def has_known_network(nlp: Language, name: str) -> bool:
    """Whether the component has a tok2vec of its own, of the usual kind, that reads words alone."""
    model: Mapping[str, Any] = nlp.get_pipe_config(name).get("model") or {}
    match model.get("tok2vec", model):
        case {
            "@architectures": "spacy.Tok2Vec.v2",
            "embed": {
                "@architectures": "spacy.MultiHashEmbed.v2",
                "attrs": list(attributes),
                "include_static_vectors": False,
            },
            "encode": {"@architectures": "spacy.MaxoutWindowEncoder.v2", "window_size": 1},
        }:
            return LEXICAL.issuperset(attributes)
    return False


def reads_only_lexical(nlp: Language, name: str) -> bool:
    """Whether it is one of spaCy's trained components, on a known network or a shared one."""
    if nlp.get_pipe_meta(name).factory not in _TRAINED:
        return False
    match nlp.get_pipe_config(name):
        case {"model": {"tok2vec": {"@architectures": "spacy.Tok2VecListener.v1"}}}:
            return True
    return has_known_network(nlp, name)


class Tok2Vec:
    """Embeds each word, and then mixes in its two neighbours at each convolutional layer."""

    def __init__(self, network: Layer) -> None:
        self._embedding = Embedding(network.get_ref("embed"))
        encoder = network.get_ref("encode")
        self._layers = [_maxout(block) for block in encoder.layers[0].layers]
        self._gap: int = encoder.attrs["pad"]

    def forward(self, _: Layer, docs: list[Doc], is_train: bool) -> tuple[list[Floats], Any]:
        embedded = self._embedding(docs)
        # One matrix for the batch, with enough empty rows that no passage sees the next.
        starts = itertools.accumulate((len(doc) + self._gap for doc in docs), initial=self._gap)
        places = [slice(start, start + len(doc)) for doc, start in zip(docs, starts, strict=False)]
        state = np.zeros((places[-1].stop + self._gap, self._embedding.width), np.float32)
        for place, vectors in zip(places, embedded, strict=True):
            state[place] = vectors
        for layer in self._layers:
            # The rows at the two ends are too far from any word to matter.
            state[1:-1] += layer(state)
        return [state[place] for place in places], None


class Embedding:
    """The embedding layer. A word's vector does not depend on its context, so it is cached."""

    def __init__(self, embed: Layer) -> None:
        (extractor,) = _named(embed, "extract_features")
        self._attributes = list(extractor.attrs["columns"])
        tables = sorted(_named(embed, "hashembed"), key=lambda table: table.attrs["column"])
        self._tables = [(table.get_param("E"), table.attrs["seed"]) for table in tables]
        self._mixer = _maxout(embed)
        self._vectors: BatchMemo[bytes, bytes] = BatchMemo()
        self.width = self._mixer.width

    def __call__(self, docs: list[Doc]) -> list[Floats]:
        self._vectors.make_room()
        passages = [token_keys(doc, self._attributes) for doc in docs]
        if new := [word for word in set().union(*passages) if word not in self._vectors]:
            self._vectors.update(zip(new, map(np.ndarray.tobytes, self._embed(new)), strict=True))
        joined = (b"".join(map(self._vectors.__getitem__, words)) for words in passages)
        return [np.frombuffer(rows, np.float32).reshape(-1, self.width) for rows in joined]

    def _embed(self, words: list[bytes]) -> Floats:
        columns = np.frombuffer(b"".join(words), np.uint64).reshape(len(words), -1).T.copy()
        parts = [
            _OPS.gather_add(table, _OPS.hash(column, seed) % len(table))
            for column, (table, seed) in zip(columns, self._tables, strict=True)
        ]
        return self._mixer(np.hstack(parts))


def _maxout(block: Layer) -> Maxout:
    (maxout,), (norm,) = _named(block, "maxout"), _named(block, "layernorm")
    parameters = [(maxout, "W"), (maxout, "b"), (norm, "G"), (norm, "b")]
    return Maxout(*(np.asarray(layer.get_param(name)) for layer, name in parameters))


def _named(model: Layer, name: str) -> list[Layer]:
    return [node for node in model.walk() if node.name == name]
