"""Read a topic hierarchy: IPTC's JSON, SKOS, or a table of topics and their parents."""

import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lstc.data.story import primary_language
from lstc.data.taxonomy import Concept, Taxonomy, fold
from lstc.errors import TreviError
from lstc.formats.stream import opened, read_text
from lstc.formats.tables.table import Table, read_table, with_stand_in

_log = logging.getLogger(__name__)

_SKOS_SYNTAXES = {".rdf": "xml", ".xml": "xml", ".owl": "xml", ".ttl": "turtle", ".nt": "nt"}
_MEDIA_TOPICS = "http://cv.iptc.org/newscodes/mediatopic/"
_RETIRED = "http://iptc.org/std/IKOS/retired"
_COLUMNS = {
    **dict.fromkeys(["topic", "child", "subtopic", "narrower", "code", "id"], "topic"),
    **dict.fromkeys(["parent", "broader", "parent topic", "parent code", "parent id"], "parent"),
    **dict.fromkeys(["label", "name"], "label"),
    **dict.fromkeys(["definition", "description", "scope note"], "definition"),
    "retired": "retired",
}
# What databases and spreadsheets write for the parent of a top topic.
_NO_PARENT = {"0", "-1", "-", "--", "–", "—", "null", "\\n", "none", "nil", "nan", "n/a", "#n/a"}


def read_taxonomy(file: str | os.PathLike[str], language: str) -> Taxonomy:
    """Labels are taken in the language where the file has it, and else in English."""
    path = Path(file)
    if path.suffix.lower() == ".json":
        concepts = _from_iptc_json(path, language)
    elif path.suffix.lower() in _SKOS_SYNTAXES:
        concepts = _from_skos(path, language)
    else:
        concepts = _from_table(path, read_table(path, _COLUMNS))
    if not concepts:
        raise TreviError(f"{path} holds no topics; give IPTC's JSON, SKOS or a table.")
    taxonomy = Taxonomy(concepts=concepts)
    if looping := next((code for code in concepts if code in taxonomy.ancestors(code)), None):
        raise TreviError(f"{path} makes {looping!r} its own ancestor; break that circle.")
    return taxonomy


def _from_iptc_json(path: Path, language: str) -> dict[str, Concept]:
    try:
        listed = json.loads(read_text(path))["conceptSet"]
        codes = {concept["uri"]: concept.get("qcode", concept["uri"]) for concept in listed}
        return {
            codes[concept["uri"]]: Concept(
                label=_in_language(concept.get("prefLabel", {}), language),
                definition=_in_language(concept.get("definition", {}), language),
                uri=concept["uri"],
                parents=[codes.get(parent, parent) for parent in concept.get("broader", ())],
                subject_codes=_subject_codes(concept.get("exactMatch", ())),
                retired=bool(concept.get("retired")),
            )
            for concept in listed
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise TreviError(
            f"{path} is not a vocabulary in IPTC's JSON ({cause}); "
            "give one of those, SKOS or a table."
        ) from error


def _from_skos(path: Path, language: str) -> dict[str, Concept]:
    from rdflib import OWL, RDF, SKOS, Graph, Literal, URIRef
    from rdflib.term import Node

    with opened(path) as source:
        syntax, content = _SKOS_SYNTAXES[path.suffix.lower()], source.bytes.read()
    try:
        graph = Graph().parse(data=content, format=syntax)
    except Exception as error:  # Each of rdflib's parsers has errors of its own.
        cause = " ".join(str(error).split())
        raise TreviError(f"{path} is not SKOS in {syntax} ({cause:.150}); correct it.") from error

    def code(node: Node) -> str:
        notation = min(map(str, graph.objects(node, SKOS.notation)), default=None)
        return notation or str(node).replace(_MEDIA_TOPICS, "medtop:")

    def text(node: Node, predicate: URIRef) -> str | None:
        texts = (it for it in graph.objects(node, predicate) if isinstance(it, Literal))
        return _in_language({it.language or "": str(it) for it in texts}, language)

    def concept(node: Node) -> Concept:
        parents = {*graph.objects(node, SKOS.broader), *graph.subjects(SKOS.narrower, node)}
        deprecated = str(graph.value(node, OWL.deprecated)).lower() in ("true", "1")
        return Concept(
            label=text(node, SKOS.prefLabel),
            definition=text(node, SKOS.definition) or text(node, SKOS.scopeNote),
            uri=str(node),
            parents=sorted(map(code, parents)),
            subject_codes=_subject_codes(graph.objects(node, SKOS.exactMatch | ~SKOS.exactMatch)),
            retired=deprecated or (node, URIRef(_RETIRED), None) in graph,
        )

    nodes = {*graph.subjects(RDF.type, SKOS.Concept), *graph.subjects(SKOS.broader)}
    return {code(node): concept(node) for node in sorted(nodes, key=str)}


def _from_table(path: Path, table: Table) -> dict[str, Concept]:
    columns = table.columns or _unheaded_columns(path, table)
    if "parent" in columns:
        columns = with_stand_in(columns, "topic", "label")
    if columns.count("topic") != 1 or {"parent", "label", "definition"}.isdisjoint(columns):
        raise TreviError(
            f"{path} has the columns {', '.join(columns)}; "
            "name one 'topic', and another 'parent', 'label' or 'definition'."
        )
    concepts: dict[str, Concept] = {}
    for line, cells in table.rows:
        row = dict(zip(columns, cells, strict=False))
        if len(cells) > len(columns) or not row.get("topic"):
            raise TreviError(
                f"{path}:{line}: the row should hold {', '.join(columns)}; correct it."
            )
        earlier = concepts.get(row["topic"], Concept())
        concepts[row["topic"]] = Concept(
            label=row.get("label") or earlier.label,
            definition=row.get("definition") or earlier.definition,
            parents=[*earlier.parents, *filter(None, [row.get("parent")])],
            retired=row.get("retired", "").lower() not in ("", "no", "n", "false", "0"),
        )
    return _with_parents(concepts)


def _with_parents(listed: dict[str, Concept]) -> dict[str, Concept]:
    """A parent is named as a story's label may be, and needs no row of its own."""
    named, spellings = Taxonomy(concepts=listed), dict[str, str]()

    def code(parent: str) -> str:
        found = named.code(parent)
        return found if found in listed else spellings.setdefault(fold(found), found)

    def parents(topic: str) -> list[str]:
        """A placeholder is a parent only if it is another row's topic, as "0" may be."""
        return [
            code(parent)
            for parent in listed[topic].parents
            if fold(parent) not in _NO_PARENT or (parent in listed and parent != topic)
        ]

    concepts = {
        topic: concept.model_copy(update={"parents": parents(topic)})
        for topic, concept in listed.items()
    }
    return dict.fromkeys(spellings.values(), Concept()) | concepts


def _unheaded_columns(path: Path, table: Table) -> list[str]:
    """Parents repeat and children do not, which is the only sign of which column is which."""
    pairs = {(cells[0], cells[1]) for _, cells in table.rows if len(cells) > 1}
    if len({first for first, _ in pairs}) == len(pairs) > len({second for _, second in pairs}):
        _log.info("%s has no header; reading each row as a topic and then its parent.", path)
        return ["topic", "parent"]
    raise TreviError(
        f"{path} does not say which column is which; add a header such as 'topic,parent'."
    )


def _subject_codes(matches: Iterable[object]) -> list[str]:
    codes = re.findall(r"(?:/newscodes/subjectcode/|\bsubj:)(\d{8})", " ".join(map(str, matches)))
    return sorted(set(codes))


def _in_language(labels: Mapping[str, str], language: str) -> str | None:
    def preference(tag: str) -> tuple[bool, bool, str]:
        return primary_language(tag) != language, primary_language(tag) != "en", tag

    return labels[min(labels, key=preference)].strip() if labels else None
