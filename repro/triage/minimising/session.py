"""One minimisation, from the first run to the confirmed file."""

import ast
import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from repro.execution.build import Build
from repro.execution.formatting import formatted
from repro.execution.outcome import Outcome
from repro.files import write_atomically
from repro.triage.bench import Bench
from repro.triage.minimising import inlining
from repro.triage.minimising.baseline import CannotMinimise, Flaky, establish, room_for
from repro.triage.minimising.controls import find_control
from repro.triage.minimising.oracle import Oracle
from repro.triage.minimising.plan import follow_plan
from repro.triage.minimising.program import Program, count_lines
from repro.triage.minimising.search import OutOfTime, Search, Step
from repro.triage.neighbours import imported_by

DEFAULT_BUDGET = 300.0
FINAL_RUNS, SECONDS_FOR_FINAL_RUNS = 20, 5.0
TRIES_AT_EXIT = 3
SAY_EVERY = 5.0


@dataclass(frozen=True)
class Minimised:
    source: str
    bad: Build
    good: Build | None
    lines_before: int
    runs: int
    seconds: float
    outcome: Outcome | None
    """On the bad build, in a new interpreter. None when Ctrl-C left no time to confirm it."""
    out_of_time: bool = False
    control: str = ""
    """With no good build: the change with which the script's check holds."""
    neighbours: tuple[str, ...] = ()
    """The user's own modules that it still imports."""
    good_at_exit: str = ""
    """`hung` or `crashed`, if the good build did so in some run, after the script's last line."""

    @property
    def lines(self) -> int:
        return count_lines(self.source)


def minimise(
    bench: Bench,
    source: str,
    output: Path,
    *,
    bad: Build,
    good: Build | None,
    args: tuple[str, ...] = (),
    jobs: int,
    budget: float = DEFAULT_BUDGET,
    say: Callable[[str], None],
    expected: Outcome | None = None,
    witness: tuple[Build, Outcome] | None = None,
) -> Minimised:
    """Shrink a script into `output`, which is kept up to date as the search goes.

    `expected` is how it failed outside the guard, if that is known. For `witness`, see Oracle.
    Ctrl-C ends the search, and the result is then returned unconfirmed.
    """
    pool, oracle, started = ThreadPoolExecutor(jobs), Oracle(bench, bad, good), time.monotonic()
    session = _Session(oracle, output, pool, say)
    try:
        program = establish(oracle, source, args, say)
        if expected and not oracle.failure.has_signature_of(expected):
            raise CannotMinimise(f"under the guard it ends differently: {oracle.failure.outcome}")
        if witness and not oracle.failure.is_check:
            oracle.witness, oracle.good_limits = witness, room_for(witness[1].seconds, bench.limits)
        return session.run(source, program, jobs, budget)
    except KeyboardInterrupt:
        best = session.saved_source or source
        write_atomically(output, best)
        seconds = time.monotonic() - started
        return Minimised(best, bad, good, count_lines(source), oracle.runs, seconds, None)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _Session:
    _search: Search

    def __init__(
        self, oracle: Oracle, output: Path, pool: Executor, say: Callable[[str], None]
    ) -> None:
        self._oracle, self._output, self._pool, self._say = oracle, output, pool, say
        self._folder = oracle.bench.path.parent
        self._started = self._said_at = time.monotonic()
        self._saved: Program | None = None
        self.saved_source = self._good_at_exit = ""

    def run(self, source: str, program: Program, jobs: int, budget: float) -> Minimised:
        oracle, deadline = self._oracle, self._started + budget
        self._say(f"Minimising {count_lines(source)} lines. To keep: {oracle.failure.outcome}")
        if oracle.failure.is_check and oracle.good is None:
            self._guard_check(program, deadline)
        self._search = Search(
            oracle, program, self._pool, jobs=jobs, deadline=deadline, on_progress=self._on_progress
        )
        outcome, out_of_time = None, False
        with contextlib.suppress(KeyboardInterrupt):
            try:
                self._shrink(frozenset(name for _, name in program.names.variables))
            except OutOfTime:
                out_of_time = True
            outcome = self._confirm()
        if outcome is None:
            self._save(self._best())
        assert self._saved
        return Minimised(
            self.saved_source,
            oracle.bad,
            oracle.good,
            count_lines(source),
            oracle.runs,
            time.monotonic() - self._started,
            outcome,
            out_of_time,
            oracle.control.description if oracle.control else "",
            tuple(path.name for path in imported_by(self._saved.tree, self._folder)),
            self._good_at_exit,
        )

    def _guard_check(self, program: Program, deadline: float) -> None:
        def holds(candidate: Program) -> bool:
            return time.monotonic() < deadline and self._oracle.holds(candidate)

        self._say("There is no good build, so looking for a change with which the check holds.")
        self._oracle.control = find_control(program, holds, self._pool.map)
        if self._oracle.control is None:
            raise CannotMinimise(
                "refusing to minimise: the script fails a check of its own, there is no good "
                "build, and no single change around its hooks was found with which the check "
                "holds. It could shrink to something trivially false. Name a build on which it "
                "passes with --good."
            )

    def _shrink(self, names: frozenset[str]) -> None:
        search = self._search
        follow_plan(search, names, self._folder)
        search.current = self._best()
        search.take(Step("restoring names", partial(inlining.own_names, original=names), True))

    def _on_progress(self, doing: str) -> None:
        if self._saved is None or time.monotonic() - self._said_at > SAY_EVERY:
            self._save(self._best())
            self._said_at = time.monotonic()
            self._say(f"{self._search.current.lines} lines after {self._oracle.runs} runs; {doing}")

    def _ranked(self) -> list[Program]:
        """Best first: one that stands alone, then the shortest, then the latest."""
        return sorted(
            reversed(self._search.history),
            key=lambda p: (bool(_imports_neighbour(p, self._folder)), p.size),
        )

    def _best(self) -> Program:
        return self._ranked()[0]

    def _save(self, program: Program) -> None:
        if program is not self._saved:
            self.saved_source = formatted(_imports_first(program).text)
            write_atomically(self._output, self.saved_source)
            self._saved = program

    def _confirm(self) -> Outcome:
        """The written text must do it in new interpreters. If not, an earlier one is written."""
        self._say("Confirming in new interpreters.")
        for program in _ever_further_back(self._ranked()):
            self._save(program)
            if self._is_steady(program) and (outcome := self._fails_afresh()):
                return outcome
            self._say(f"The result of {program.lines} lines did not repeat; going back further.")
        self._output.unlink(missing_ok=True)
        raise Flaky(
            "the failure is flaky, so it was not minimised: it did not repeat in new interpreters"
        )

    def _is_steady(self, program: Program) -> bool:
        end = time.monotonic() + SECONDS_FOR_FINAL_RUNS
        return all(
            self._oracle.accepts(program) for _ in range(FINAL_RUNS) if time.monotonic() < end
        )

    def _fails_afresh(self) -> Outcome | None:
        oracle = self._oracle
        passes = self._pool.submit(self._passes_afresh)
        outcome = oracle.run(self.saved_source, oracle.bad, fresh=True)
        return outcome if passes.result() and oracle.failure.has_signature_of(outcome) else None

    def _passes_afresh(self) -> bool:
        """Old releases can hang or abort as the interpreter exits, after any backward pass, when
        the machine is busy. That comes after the script's last line, and is not its doing."""
        oracle, self._good_at_exit = self._oracle, ""
        for _ in range(TRIES_AT_EXIT if oracle.good else 0):
            assert oracle.good
            outcome = oracle.run(self.saved_source, oracle.good, fresh=True)
            if outcome.status == "passed":
                return True
            after_the_end = outcome.status in ("hung", "crashed") and outcome.line is None
            if not after_the_end or oracle.failure.has_signature_of(outcome):
                return False
            self._good_at_exit = outcome.status
        return True


def _imports_neighbour(program: Program, folder: Path) -> bool:
    if "neighbours" not in vars(program):
        vars(program)["neighbours"] = imported_by(program.tree, folder)
    return bool(vars(program)["neighbours"])


def _imports_first(program: Program) -> Program:
    """Inlining leaves imports between statements. They move up, unless their order may matter."""
    body = program.tree.body
    if "environ" in program.text or "sys.path" in program.text or "sys.modules" in program.text:
        return program
    imports = {ast.unparse(n): n for n in body if isinstance(n, ast.Import | ast.ImportFrom)}
    rest = [node for node in body if not isinstance(node, ast.Import | ast.ImportFrom)]
    head = int(ast.get_docstring(program.tree) is not None)
    return Program(ast.Module([*rest[:head], *imports.values(), *rest[head:]], []))


def _ever_further_back(ranked: list[Program]) -> Iterator[Program]:
    position = 0
    while position < len(ranked) - 1:
        yield ranked[position]
        position = 3 * position + 1
    yield ranked[-1]
