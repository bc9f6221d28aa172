"""Which story goes to which worker next. No I/O, and no clock of its own."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from trevi.protocol.parser import Stage, WorkerId
from trevi.protocol.proxy import DEFAULT_TIMEOUT_S
from trevi.servers.parser.held import HeldStories
from trevi.servers.parser.queue import Loan, Ticket, WorkQueue

# Analyses wait in memory, so analysis pauses while identifiers are this far behind. Those that are
# lent do not count, or many identifiers would leave each other only small leases.
MAX_ANALYSES = 2_000
_ALLOWED_BYTES_A_SECOND = 1_000
# A frozen or cut-off worker closes no connection; it only stops asking.
MAX_SILENCE_S = 10


@dataclass(slots=True)
class ConnectedWorker:
    worker: WorkerId
    stage: Stage
    done: int = 0
    heard_at: float = 0
    lacks: dict[str, str] = field(default_factory=dict)
    """The languages that it cannot analyse, and why."""
    skips: dict[str, str] = field(default_factory=dict)
    """The named models that it goes without, and why."""


class Dispatcher:
    def __init__(self, deadline_s: float, clock: Callable[[], float]) -> None:
        def allowance_s(size: int) -> float:
            return deadline_s + size / _ALLOWED_BYTES_A_SECOND

        self.queues: dict[Stage, WorkQueue] = {
            "analyse": WorkQueue(allowance_s, clock),
            # An identifier must have time to find that delivery is down, which is no story's fault.
            "identify": WorkQueue(lambda size: allowance_s(size) + 2 * DEFAULT_TIMEOUT_S, clock),
        }
        self.workers: dict[Hashable, ConnectedWorker] = {}
        self.backlog = self.drafts = 0
        self._clock = clock
        self._staff: Counter[Stage] = Counter()
        # Those that asked in vain, the longest idle first.
        self._idle: dict[Stage, dict[Hashable, None]] = {stage: {} for stage in self.queues}
        self._held = HeldStories()
        # Versions of one story go one at a time, so that subscribers get each, and in order.
        self._later_versions: dict[tuple[str, str], deque[Ticket]] = {}

    def admit(self, ticket: Ticket) -> None:
        if ticket.draft:
            self.drafts += 1
            self.queues["analyse"].put(ticket)
            return
        self.backlog += 1
        if ticket.urgent:
            self.queues["identify"].put(ticket)
        elif ticket.identity in self._later_versions:
            self._later_versions[ticket.identity].append(ticket)
            self._held.count_versions(ticket.identity, 1)
        else:
            self._later_versions[ticket.identity] = deque()
            self.queues["analyse"].put(ticket)

    def enlist(self, holder: Hashable, worker: WorkerId, stage: Stage) -> None:
        if holder in self.workers and self.workers[holder].stage != stage:
            self.dismiss(holder)
        if holder not in self.workers:
            self.workers[holder] = ConnectedWorker(worker, stage)
            self._staff[stage] += 1
        self.workers[holder].heard_at = self._clock()

    def expire(self) -> None:
        for queue in self.queues.values():
            queue.expire()
        for holder, connected in list(self.workers.items()):
            is_silent = self._clock() - connected.heard_at > MAX_SILENCE_S
            if is_silent and not self.queues[connected.stage].has_lent_to(holder):
                self.dismiss(holder)

    def dismiss(self, holder: Hashable) -> None:
        if connected := self.workers.pop(holder, None):
            self._staff[connected.stage] -= 1
            self._idle[connected.stage].pop(holder, None)
            self.queues[connected.stage].lose(holder)

    def lend(self, holder: Hashable, credit: int) -> Loan | None:
        stage, loan = self.workers[holder].stage, None
        if not self._is_paused(stage):
            if stage == "analyse":
                for ticket in self._held.release(self.workers[holder].lacks, credit):
                    self.queues[stage].put(ticket)
            loan = self.queues[stage].lend(holder, credit, self._staff[stage])
        self._idle[stage].pop(holder, None)
        if loan is None:
            self._idle[stage][holder] = None
        return loan

    def wanted(self, stage: Stage) -> Iterator[Hashable]:
        """Its idle workers in turn, for as long as there is something to lend."""
        for holder in list(self._idle[stage]):
            if not self._has_work(stage):
                return
            yield holder

    def hold(self, loan: Loan, ticket: Ticket, language: str) -> None:
        """Take out of a new loan a story that its holder cannot analyse."""
        self.queues["analyse"].take_out(loan, ticket)
        if not loan.tickets:
            self.queues["analyse"].finish(loan)
        if ticket.draft:
            ticket.draft.fault = f"the transformer or spaCy pipeline for {language!r} is missing"
            self.retire(ticket)
        else:
            self._held.hold(language, ticket, len(self._later_versions[ticket.identity]))

    def hand_back(self, loan: Loan, ticket: Ticket) -> None:
        """Take out of a finished loan a story that needs another model. It keeps its turn."""
        self.queues["analyse"].take_out(loan, ticket)
        ticket.model, ticket.named = None, ()
        self.queues["analyse"].put(ticket)

    def count_held(self) -> dict[str, int]:
        return self._held.counts()

    def loan(self, holder: Hashable, loan_id: str) -> Loan | None:
        return self.queue_of(holder).loan(holder, loan_id) if holder in self.workers else None

    def borrowers(self) -> list[Hashable]:
        return [holder for holder in self.workers if self.queue_of(holder).has_lent_to(holder)]

    def queue_of(self, holder: Hashable) -> WorkQueue:
        return self.queues[self.workers[holder].stage]

    def finish(self, loan: Loan) -> None:
        connected = self.workers[loan.holder]
        connected.done, connected.heard_at = connected.done + len(loan.tickets), self._clock()
        self.queues[connected.stage].finish(loan)
        for ticket in loan.tickets:
            if connected.stage == "analyse":
                ticket.suspect, ticket.attempts = False, 0
                self.queues["identify"].put(ticket)
            else:
                self.retire(ticket)

    def retire(self, ticket: Ticket) -> None:
        """The story is delivered or parked, so its next version may go."""
        if ticket.draft:
            self.drafts -= 1
            return
        self.backlog -= 1
        if ticket.urgent:
            return
        if later := self._later_versions[ticket.identity]:
            self.queues["analyse"].put(later.popleft())
        else:
            del self._later_versions[ticket.identity]

    def _has_work(self, stage: Stage) -> bool:
        return self.queues[stage].count_waiting() > 0 and not self._is_paused(stage)

    def _is_paused(self, stage: Stage) -> bool:
        return stage == "analyse" and self.queues["identify"].count_waiting() >= MAX_ANALYSES
