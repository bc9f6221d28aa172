"""OpenSearch's percolator, in a scratch folder and on loopback, as a peer for matching."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx
import psutil

from lstc.data.story import Story

Tree = list[Any]
"""A query as the workload gives it, such as ["not", ["text", ["black", "sea"]]]."""

_SETTINGS = {
    "network.host": "127.0.0.1",
    "http.port": 0,
    "transport.port": 0,
    "node.portsfile": "true",
    "discovery.type": "single-node",
    "cluster.routing.allocation.disk.threshold_enabled": "false",
}
_STARTS_WITHIN_S = 180
_INDEXED_AT_ONCE = 5_000


class Percolator:
    def __init__(self, http: httpx.Client, process: psutil.Process) -> None:
        self._http, self._process = http, process
        self.version = self._ask("GET", "/")["version"]["number"]
        self._size = 0

    def cpu_seconds(self) -> float:
        """The server's alone: its client costs it nothing."""
        return sum(self._process.cpu_times()[:2])

    def load(self, trees: Sequence[Tree]) -> None:
        self._size = len(trees)
        analysis = {"analyzer": {"default": {"type": "pattern", "pattern": "[^A-Za-z0-9]+"}}}
        settings = {"number_of_replicas": 0, "max_result_window": self._size, "analysis": analysis}
        # `text` holds the title and the body with a gap between, so a term needs only one clause.
        types = {"query": "percolator", "number": "integer", "title": "text", "text": "text"}
        fields = {name: {"type": kind} for name, kind in types.items()}
        self._ask(
            "PUT", "/queries", json={"settings": settings, "mappings": {"properties": fields}}
        )
        lines = [
            '{"index": {}}\n' + json.dumps({"number": number, "query": _translated(tree)}) + "\n"
            for number, tree in enumerate(trees)
        ]
        for at in range(0, len(lines), _INDEXED_AT_ONCE):
            some = "".join(lines[at : at + _INDEXED_AT_ONCE])
            if self._ask("POST", "/queries/_bulk", content=some)["errors"]:
                raise SystemExit("OpenSearch refused some of the queries.")
        self._ask("POST", "/queries/_refresh")
        self._ask("POST", "/queries/_forcemerge?max_num_segments=1")
        self._ask("POST", "/queries/_refresh")

    def match(self, stories: Sequence[Story]) -> list[set[int]]:
        """For each story, its queries' numbers. One request, with no scoring and no sources."""
        documents = [{"title": it.title, "text": [it.title, it.body]} for it in stories]
        percolate = {"percolate": {"field": "query", "documents": documents}}
        search = {
            "query": {"constant_score": {"filter": percolate}},
            "size": self._size,
            "stored_fields": "_none_",
            "docvalue_fields": ["number"],
        }
        found: list[set[int]] = [set() for _ in stories]
        for hit in self._ask("POST", "/queries/_search", json=search)["hits"]["hits"]:
            for slot in hit["fields"]["_percolator_document_slot"]:
                found[slot].update(hit["fields"]["number"])
        return found

    def _ask(self, method: str, path: str, **content: Any) -> Any:
        reply = self._http.request(method, path, **content)
        if reply.is_error:
            raise SystemExit(f"OpenSearch refused {path}: {reply.text:.500}")
        return reply.json()


@contextlib.contextmanager
def running(prefix: Path) -> Iterator[Percolator]:
    """`prefix` is a conda environment with the package opensearch. It is left as it is."""
    if not (installed := prefix / "libexec/opensearch").is_dir():
        raise SystemExit(f"There is no {installed}; install conda-forge's opensearch in {prefix}.")
    user = "nobody" if os.geteuid() == 0 else None  # It does not run as root.
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(installed, Path(scratch, "opensearch")))
        (home / "plugins").mkdir(exist_ok=True)
        for path in [scratch, *Path(scratch).rglob("*")] if user else ():
            shutil.chown(path, user)
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(prefix.resolve() / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": "-Xms4g -Xmx4g",
            "OPENSEARCH_TMPDIR": scratch,
        }
        command = [home / "bin/opensearch", *(f"-E{key}={it}" for key, it in _SETTINGS.items())]
        with (log := Path(scratch, "output.log")).open("w") as output:
            server = subprocess.Popen(
                command, cwd=home, env=environment, user=user, stdout=output, stderr=output
            )
        try:
            ports, due = home / "logs/http.ports", time.monotonic() + _STARTS_WITHIN_S
            while not ports.exists():
                if server.poll() is not None or time.monotonic() > due:
                    raise SystemExit(f"OpenSearch did not start:\n{log.read_text()[-2_000:]}")
                time.sleep(0.5)
            with httpx.Client(
                base_url=f"http://{ports.read_text().split()[0]}",
                headers={"Content-Type": "application/json"},
                timeout=600,
                trust_env=False,
            ) as http:
                yield Percolator(http, psutil.Process(server.pid))
        finally:
            server.kill()
            server.wait()


def _translated(tree: Tree) -> dict[str, Any]:
    match tree:
        case ["text", [word]]:
            return {"term": {"text": word}}
        case ["text", words]:
            return {"match_phrase": {"text": " ".join(words)}}
        case ["prefix", prefix]:
            return {"prefix": {"text": prefix}}
        case ["title", word]:
            return {"term": {"title": word}}
        case ["near", gap, *sides]:
            clauses = [_span(words) for _, words in sides]
            return {"span_near": {"clauses": clauses, "slop": gap, "in_order": False}}
        case ["or", *operands]:
            return {"bool": {"should": list(map(_translated, operands))}}
        case ["and", *operands]:
            wanted = [_translated(it) for it in operands if it[0] != "not"]
            unwanted = [_translated(it[1]) for it in operands if it[0] == "not"]
            return {"bool": {"filter": wanted, "must_not": unwanted}}
    raise ValueError(f"The workload has a new kind of query: {tree}")


def _span(words: list[str]) -> dict[str, Any]:
    terms = [{"span_term": {"text": word}} for word in words]
    return {"span_near": {"clauses": terms, "slop": 0, "in_order": True}} if terms[1:] else terms[0]
