"""The subject identifier."""

import contextlib
import functools
import itertools
from collections.abc import Collection

from lstc.data.analysis import Analysis
from lstc.data.result import Result
from lstc.data.signature import Signature
from lstc.data.story import Story
from lstc.data.value import unpack
from lstc.grouping.signing import sign
from lstc.linguistics.batch import Batch
from lstc.models.model import Model
from lstc.models.tagging import tag, untagged
from trevi.protocol.delivery import Deliver, DeliverPacked, Stamped
from trevi.protocol.errors import RefusedError, UnreachableError
from trevi.protocol.lexical import Catalogue
from trevi.protocol.parser import Finish, Job, Lease
from trevi.protocol.proxy import Servers
from trevi.protocol.snapshots import fetch_model
from trevi.servers.identifier.model_sets import ModelSets
from trevi.servers.packing import arrivals
from trevi.servers.tracing import trace
from trevi.servers.worker_loop import MODELS_KEPT, ModelIds, Worker


class Identifier(Worker):
    stage = "identify"

    def __init__(self, servers: Servers) -> None:
        super().__init__(servers)
        self._model = functools.lru_cache(MODELS_KEPT)(self._fetch)
        self._sets = ModelSets(self._model, self._fetch)
        self._may_pack = True

    def reconnected(self, catalogue: Catalogue) -> None:
        """Take no stories while delivery is away."""
        try:
            self._servers.call(DeliverPacked(results=[]))
            self._may_pack = True
        except RefusedError as error:
            if error.code != "unknown_method":
                raise
            self._may_pack = False  # It has not been upgraded yet.

    def prepare(self, models: set[str], lexicon: int) -> None:
        for model in models:
            self._model(model)

    def prepare_named(self, sets: Collection[ModelIds]) -> None:
        self._sets.prepare(sets)

    def skips(self) -> dict[str, str]:
        return self._sets.skips()

    def work(self, lease: Lease) -> Finish:
        results = []
        for _, group in itertools.groupby(lease.jobs, lambda it: (it.model, it.named, it.lexicon)):
            jobs = list(group)
            results += self._identify(jobs, lease.named_for(jobs[0]))
        results = [
            result.model_copy(
                update={"received": job.received, "detected_language": job.detected_language}
            )
            for job, result in zip(lease.jobs, results, strict=True)
        ]
        if lease.jobs[0].draft:
            return Finish(lease=lease.id, preview=results[0])
        stamped = [
            Stamped(
                stamp=job.stamp,
                result=result,
                overtaken=job.overtaken,
                signature=self._signature(job.story),
            )
            for job, result in zip(lease.jobs, results, strict=True)
        ]
        trace("Identified", (result.id for result in results))
        self._deliver(stamped)
        return Finish(lease=lease.id)

    def _deliver(self, results: list[Stamped]) -> None:
        try:
            self._hand_on(self._request(results))
        except RefusedError as error:
            if error.code == "internal":
                self._check_delivery()
            raise

    def _request(self, results: list[Stamped]) -> Deliver | DeliverPacked:
        if self._may_pack:
            return DeliverPacked(results=arrivals(results))
        return Deliver(results=results)

    def _check_delivery(self) -> None:
        """If it fails on an empty batch too, that is an outage, which counts against no story."""
        try:
            with contextlib.suppress(UnreachableError):  # After a failure it reloads its window.
                self._servers.call(self._request([]))
        except RefusedError as error:
            raise RefusedError("unavailable", error.message) from error

    def _identify(self, jobs: list[Job], named: tuple[str, ...]) -> list[Result]:
        model, lexicon = jobs[0].model, jobs[0].lexicon
        if model is None:
            return [untagged(job.story, job.language) for job in jobs]
        analyses = Batch.of(unpack(Analysis, job.analysis or b"") for job in jobs)
        return tag(
            self._sets.get((model, named)), [job.story for job in jobs], analyses, lexicon or 0
        )

    def _signature(self, story: Story) -> Signature | None:
        return sign(story) if story.status == "usable" else None

    def _fetch(self, model: str) -> Model:
        fetched = Model(fetch_model(self._servers, model), name=model)
        fetched.warm_up()
        sign(Story(title="Ready."))  # So that no lease's time goes on compiling its loops.
        return fetched
