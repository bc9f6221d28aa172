"""The model file: a zip of JSON and NumPy arrays, with nothing pickled. See docs/formats.md."""

import contextlib
import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from lstc.data.lexicon import Entry, Lexicon
from lstc.data.model_card import Card
from lstc.data.story import Story
from lstc.data.taxonomy import Taxonomy
from lstc.errors import ModelError
from lstc.linguistics.distilled.model import DistilledModel
from lstc.models.migrations import FORMAT, migrated

_CLASSIFIER, _DISTILLED = "classifier/", "tagger/"
_LARGEST = 1e100  # Far beyond any trained weight, and small enough to be multiplied.


class ModelFile:
    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self.id = hashlib.sha256(content).hexdigest()[:12]
        self.name = name
        with self.reading() as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] not in range(1, FORMAT + 1):
                raise ModelError(
                    f"The model {name} has format {manifest['format']!r:.20}, "
                    f"and this TREVI reads up to {FORMAT}; upgrade TREVI."
                )
            self._format = int(manifest["format"])
            # As JSON again, since only pydantic's parser refuses a lone surrogate.
            self.card = Card.model_validate_json(json.dumps(manifest["card"]))
            self.lexicon = Lexicon(map(Entry.model_validate, _lines(archive, "lexicon.jsonl")))
            self.taxonomy = Taxonomy.model_validate_json(archive.read("taxonomy.json"))
            self.distilled: DistilledModel | None = None
            if self.card.analysis == "fast":
                parts = self._parts(_DISTILLED)
                self.distilled = DistilledModel.from_parts(parts, self.card.language)

    def classifier_parts(self) -> dict[str, Any]:
        """The classifier's arrays and lists, migrated to the current format."""
        return migrated(self._parts(_CLASSIFIER), self.card.method, self._format)

    def _parts(self, folder: str) -> dict[str, Any]:
        """The arrays and lists in one folder of the archive."""
        parts = {}
        with self.reading() as archive:
            for path in archive.namelist():
                if path.startswith(folder):
                    name, _, suffix = path.removeprefix(folder).rpartition(".")
                    stream = io.BytesIO(archive.read(path))
                    parts[name] = _numbers(stream, name) if suffix == "npy" else json.load(stream)
        return parts

    def examples(self) -> list[Story]:
        with self.reading() as archive:
            return [Story.model_validate(record) for record in _lines(archive, "examples.jsonl")]

    @contextlib.contextmanager
    def reading(self) -> Iterator[zipfile.ZipFile]:
        try:
            yield zipfile.ZipFile(io.BytesIO(self.content))
        except ModelError:
            raise
        except Exception as error:  # Damage shows as any of a dozen errors of zip, zlib and NumPy.
            cause = str(error).partition("\n")[0]
            raise ModelError(
                f"{self.name} is damaged or is not a TREVI model ({cause:.100}); "
                "copy it again, or make one with `trevi train`."
            ) from error


def write_model(
    card: Card,
    parts: Mapping[str, Any],
    lexicon: Iterable[Entry],
    taxonomy: Taxonomy,
    examples: Iterable[Story],
    distilled: DistilledModel | None = None,
) -> bytes:
    """Serialise a model. The same model always gives the same bytes, and so the same id."""
    members = {
        "manifest.json": json.dumps(
            {"format": FORMAT, "card": card.to_record()}, indent=1
        ).encode(),
        "lexicon.jsonl": _to_lines(entry.to_record() for entry in lexicon),
        "taxonomy.json": taxonomy.model_dump_json(exclude_defaults=True).encode(),
        "examples.jsonl": _to_lines(story.to_record() for story in examples),
        **dict(_to_members(_CLASSIFIER, parts)),
        **dict(_to_members(_DISTILLED, distilled.to_parts() if distilled else {})),
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, data in members.items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _to_members(folder: str, parts: Mapping[str, Any]) -> Iterator[tuple[str, bytes]]:
    for name, part in parts.items():
        if isinstance(part, np.ndarray):
            np.save(stream := io.BytesIO(), part, allow_pickle=False)
            yield f"{folder}{name}.npy", stream.getvalue()
        else:
            yield f"{folder}{name}.json", json.dumps(part).encode()


def _numbers(stream: io.BytesIO, name: str) -> Any:
    array = np.load(stream, allow_pickle=False)
    if array.dtype.kind not in "biuf" or not float(np.abs(array).max(initial=0)) < _LARGEST:
        raise ValueError(f"{name} holds something other than ordinary numbers")
    return array


def _to_lines(records: Iterable[object]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _lines(archive: zipfile.ZipFile, path: str) -> Iterator[object]:
    return map(json.loads, archive.read(path).splitlines())
