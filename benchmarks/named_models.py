"""What taught topics add to an identifier's work for each story, and to its memory.

    python benchmarks/named_models.py DATA_DIR [--topics 200] [--model MODEL] [--commonest SHARE]

DATA_DIR holds corpora/reuters21578/{train,test}.jsonl.gz. Unless it is given, the main model is an
svm, trained on the first 1,500 training stories. Each taught topic gets ten of those as examples
and ten answers; the commonest topics are taught in turn, from other stories each time. A real
identifier gets its models from a real lexical store, and works on leases of test stories, from the
lease's frame to delivery's. Only the sockets are left out. Times are CPU times, and the two
setups take turns, so that whatever else the machine does falls on both alike.
"""

import argparse
import gc
import itertools
import random
import statistics
import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import lstc
from lstc.data.story import Story
from lstc.data.value import pack
from lstc.models.analyser import analyser_for
from lstc.models.model import Model
from lstc.training.teach import Archive, Lesson
from trevi.protocol import codec
from trevi.protocol.delivery import Arrival, DeliverPacked
from trevi.protocol.message import Request
from trevi.protocol.parser import Job, Lease
from trevi.protocol.snapshots import publish_model
from trevi.servers.identifier.worker import Identifier
from trevi.servers.lexical.schema import MIGRATIONS
from trevi.servers.lexical.server import LexicalServer
from trevi.servers.lexical.store import LexicalStore
from trevi.servers.packing import unpacked
from trevi.servers.storage.sqlite import open_database

_EXAMPLES = _ANSWERS = 10
_TRAINED_ON, _STORIES, _ROUNDS = 1_500, 256, 3
_LEASE_SIZES = 64, 1


class Rig:
    """The lexical server in this process, and a delivery server that only keeps what it gets."""

    def __init__(self, lexical: LexicalServer) -> None:
        self._lexical = lexical
        self.delivered: list[Arrival] = []

    def call(self, request: Request[Any]) -> Any:
        if not isinstance(request, DeliverPacked):
            return self._lexical.call(request)
        codec.encode_request(1, request)
        self.delivered += request.results
        return None

    def named_topics(self) -> int:
        topics = (topic for it in self.delivered for topic in unpacked(it.result).topics)
        return sum(topic.model is not None for topic in topics)


def taught(train: Sequence[Story], count: int, commonest: float) -> Iterator[Model]:
    archive, chance = Archive(train, "en"), random.Random(0)
    sizes = Counter(topic for story in train for topic in story.source_topics or ())
    topics = [
        topic
        for topic, size in sizes.most_common()
        if 2 * _EXAMPLES <= size <= commonest * len(train)
    ]
    for number, topic in zip(range(count), itertools.cycle(topics)):
        on_it = [it for it in archive.stories if topic in (it.source_topics or ())]
        lesson = Lesson(f"{topic} {number}", archive, like=chance.sample(on_it, _EXAMPLES))
        for story, _ in lesson.tagged()[-_ANSWERS:]:
            lesson.answer(story, topic in (story.source_topics or ()))
        yield lesson.model()


def frames(jobs: Sequence[Job], size: int, named: Sequence[str]) -> list[bytes]:
    jobs = [job.model_copy(update={"named": 0}) for job in jobs] if named else list(jobs)
    leases = (
        Lease(jobs=jobs[at : at + size], named=[list(named)] if named else None)
        for at in range(0, len(jobs), size)
    )
    return [codec.encode_reply(1, lease) for lease in leases]


def seconds(identifier: Identifier, leases: Sequence[bytes]) -> float:
    began = time.process_time()
    for frame in leases:
        lease = codec.decode(frame).reply(Lease)
        identifier.prepare_named([(lease.jobs[0].model or "", lease.named_for(lease.jobs[0]))])
        identifier.work(lease)
    return time.process_time() - began


def compare(rig: Rig, jobs: Sequence[Job], named: Sequence[str], size: int) -> None:
    setups = [(Identifier(rig), frames(jobs, size, ids)) for ids in ((), named)]
    for setup in setups:
        seconds(*setup)
    given = rig.named_topics() / len(jobs)
    rounds = [[seconds(*setup) / len(jobs) for setup in setups] for _ in range(_ROUNDS)]
    alone, beside = (statistics.median(each) for each in zip(*rounds, strict=True))
    print(
        f"Leases of {size}: {alone * 1e3:.2f} ms a story alone, and {beside * 1e3:.2f} ms with "
        f"{len(named)} taught topics ({beside / alone:.2f} times), of which a story gets "
        f"{given:.1f}."
    )


def loading(rig: Rig, main: str, named: Sequence[str]) -> None:
    def load(identifier: Identifier, ids: Sequence[str]) -> float:
        began = time.process_time()
        identifier.prepare_named([(main, tuple(ids))])
        return time.process_time() - began

    identifier = Identifier(rig)
    _, at_start, one_more = (load(identifier, ids) for ids in ((), named[:-1], named))
    print(f"Loading them takes {at_start:.2f} s, and adding one {one_more:.2f} s.")
    identifier, held = Identifier(rig), []
    tracemalloc.start()
    for ids in ((), named):
        load(identifier, ids)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    print(f"The main model holds {held[0]:.0f} MB, and they hold {held[1] - held[0]:.0f} MB.")


def measure(main: Model, others: Sequence[Model], stories: Sequence[Story]) -> None:
    analyses = analyser_for(main.file, None).analyse_corpus(stories)
    jobs = [
        Job(stamp=stamp, story=story, language="en", model=main.id, analysis=pack(analysis))
        for stamp, (story, analysis) in enumerate(zip(stories, analyses, strict=True))
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        open_database(Path(folder, "lexical.sqlite"), MIGRATIONS) as database,
    ):
        lexical = LexicalServer(LexicalStore(database))
        publish_model(lexical, main.id, main.file.content)
        for it in others:
            publish_model(lexical, it.id, it.file.content, name=it.card.topics[0])
        named = sorted(it.id for it in others)
        for size in _LEASE_SIZES:
            compare(Rig(lexical), jobs, named, size)
        loading(Rig(lexical), main.id, named)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--topics", type=int, default=200)
    parser.add_argument("--model", type=Path)
    parser.add_argument(
        "--commonest",
        type=float,
        default=1,
        help="Teach no topic that has more than this share of the stories.",
    )
    options = parser.parse_args()
    train, test = (
        list(lstc.read_stories(options.data / "corpora" / "reuters21578" / f"{side}.jsonl.gz"))
        for side in ("train", "test")
    )
    train = train[:_TRAINED_ON]
    if options.model:
        model = lstc.load_model(options.model)
    else:
        model = lstc.train(train, method="svm", encoder="none")
    measure(model, list(taught(train, options.topics, options.commonest)), test[:_STORIES])


if __name__ == "__main__":
    main()
