"""The greedy search: try each edit of each step, keep those that the oracle accepts, and repeat."""

import ast
import itertools
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass

from repro.triage.minimising.deleting import without_dependents, without_unused
from repro.triage.minimising.oracle import Oracle
from repro.triage.minimising.program import Edit, Program
from repro.triage.minimising.values import unreached, watch

# Edits may use these without importing them.
_ADDED_IMPORTS = ("torch", "types")
# A step that may grow the script gets this many edits a turn: mutual recursion inlines for ever.
MAX_GROWTH = 60
# A step's result is run again. If it is flaky, the step is redone with several runs a candidate,
# and after a few such retreats so is every step.
RECHECKS, RUNS_WHEN_WARY, RETREATS_UNTIL_WARY = 2, 6, 4


class OutOfTime(Exception):
    """The time budget is spent."""


@dataclass(frozen=True)
class Step:
    name: str
    edits: Callable[[Program], Iterable[Edit]]
    grows: bool = False
    """Its edits need not make the script smaller: they open the way for others."""
    watches: bool = False
    """It needs the values that a run saw."""
    remembers: bool = True
    """An edit that failed is not tried again until all else is done."""
    above: int = 0
    """It costs readability, and so is used only while there are more lines than this."""


@dataclass(frozen=True)
class _Candidate:
    position: int
    program: Program
    gist: str | None


class Search:
    def __init__(
        self,
        oracle: Oracle,
        program: Program,
        pool: Executor,
        *,
        jobs: int,
        deadline: float,
        on_progress: Callable[[str], None],
    ) -> None:
        self.current = program
        self.history = [program]
        """Every program that was accepted, the first one first."""
        self.times = 1
        self._oracle, self._pool, self._jobs = oracle, pool, jobs
        self._deadline, self._on_progress = deadline, on_progress
        self._allowed = {node.id for node in program.names.undefined}
        self._tried = {program.text}
        self._futile: set[str] = set()
        self._tidy, self._retreats = False, 0

    def start(self) -> None:
        tidied = without_unused(self.current)
        # Where that fails, something is found by its name or imported for its effect.
        self._tidy = tidied.text == self.current.text or self._oracle.accepts(tidied)
        if self._tidy:
            self._keep(tidied)

    def repeat(self, steps: Sequence[Step]) -> None:
        """Take the steps until they gain nothing, even when they try every edit anew."""
        best = self.current.size
        while True:
            thorough = not self._futile
            for step in steps:
                self.take(step)
            if self.current.size < best:
                best = self.current.size
            elif thorough:
                return
            else:
                self._futile.clear()

    def dead_code(self, program: Program) -> Iterator[Edit]:
        yield dict.fromkeys(unreached(program, self._oracle.observe))

    def take(self, step: Step) -> None:
        if self.current.lines <= step.above:
            return
        if step.watches and not hasattr(self.current, "watched"):
            watch(self.current, self._oracle.observe)
            vars(self.current)["watched"] = True
        before, position = len(self.history), 0
        for _ in range(MAX_GROWTH) if step.grows else itertools.count():
            found = self._first_accepted(self._candidates(step, position))
            if found is None:
                break
            position = found.position
            self._keep(found.program)
            if self.current.lines <= step.above:
                break
        if len(self.history) > before and not self._is_steady(self.current):
            self.retreat(before)
            if self.times < RUNS_WHEN_WARY:
                self.times = RUNS_WHEN_WARY
                self.take(step)
                self._retreats += 1
                if self._retreats < RETREATS_UNTIL_WARY:
                    self.times = 1

    def retreat(self, length: int) -> None:
        """Forget what was accepted by luck. The first of those is not tried again."""
        self._tried -= {program.text for program in self.history[length + 1 :]}
        del self.history[length:]
        self.current = self.history[-1]

    def _is_steady(self, program: Program) -> bool:
        if self._oracle.failure.outcome.status in ("hung", "timeout"):
            return True  # every run is a wait, so this is left to the final confirmation
        return all(self._pool.map(self._oracle.accepts, [program] * RECHECKS * self.times))

    def _keep(self, program: Program) -> None:
        self.current = program
        self.history.append(program)
        self._oracle.build_on(program)

    def _candidates(self, step: Step, skip: int) -> Iterator[_Candidate]:
        base = self.current
        for position, edit in itertools.islice(enumerate(step.edits(base)), skip, None):
            if time.monotonic() > self._deadline:
                raise OutOfTime
            self._on_progress(step.name)
            gist = _gist(base, edit) if step.remembers else None
            if not edit or gist in self._futile:
                continue
            program = self._completed(base.edited(edit))
            if program is None or program.text in self._tried:
                continue
            if (step.grows or program.size < base.size) and self._oracle.admits(program):
                self._tried.add(program.text)
                yield _Candidate(position, program, gist)

    def _completed(self, program: Program) -> Program | None:
        """The candidate as it will run, or None if it is not valid Python."""
        for module in _ADDED_IMPORTS:
            if any(node.id == module for node in program.names.undefined):
                program = program.starting_with(f"import {module}")
        program = without_dependents(program, self._allowed)
        if self._tidy:
            program = without_unused(program)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compile(program.text, "<candidate>", "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return None
        return program

    def _first_accepted(self, candidates: Iterator[_Candidate]) -> _Candidate | None:
        """Several run at once, but the first in order wins, so that timing decides nothing."""
        running: deque[tuple[_Candidate, Future[bool]]] = deque()
        while True:
            for each in itertools.islice(candidates, self._jobs - len(running)):
                verdict = self._pool.submit(self._oracle.accepts, each.program, times=self.times)
                running.append((each, verdict))
            if not running:
                return None
            candidate, verdict = running.popleft()
            if verdict.result():
                self._tried -= {other.program.text for other, _ in running}
                return candidate
            if candidate.gist:
                self._futile.add(candidate.gist)


def _gist(program: Program, edit: Edit) -> str:
    """The same for the same edit of the same lines, whatever else has changed."""
    parts = []
    for old, new in edit.items():
        nodes = [program.names.statement(old), old, *(new if isinstance(new, list) else [new])]
        parts += [ast.unparse(node) for node in nodes if node]
    return "\n".join(parts)
