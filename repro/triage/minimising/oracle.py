"""Deciding whether a candidate still shows the bug."""

import ast
import itertools
import re

from repro.execution.build import Build
from repro.execution.outcome import Outcome
from repro.triage.bench import Bench, Limits, Notes
from repro.triage.minimising.controls import Control
from repro.triage.minimising.failure import SITE, Failure
from repro.triage.minimising.program import CHECK, Program, callee_name
from repro.triage.minimising.values import ran

_DRAWS = re.compile(r"rand|normal|uniform|Dropout|shuffle|\bnn\.[A-Z]|models\.")


class Oracle:
    """Knows nothing of the failure until `failure` is set. Safe to ask from several threads."""

    failure: Failure

    def __init__(self, bench: Bench, bad: Build, good: Build | None) -> None:
        self.bench, self.bad, self.good = bench, bad, good
        self.control: Control | None = None
        self.witness: tuple[Build, Outcome] | None = None
        """A build that is past the bug, where the script has another error. No new error may
        appear there, and once that one is shrunk away, it is the good build."""
        self._passed_on_witness: set[str] = set()
        self.bad_limits = self.good_limits = bench.limits
        self.needs_seed = False
        self.runs = 0
        self._counter = itertools.count(1)

    def run(
        self,
        source: str,
        build: Build,
        *,
        args: tuple[str, ...] = (),
        fresh: bool = False,
        notes: Notes | None = None,
    ) -> Outcome:
        limits = self.bad_limits if build is self.bad else self.good_limits
        if fresh:  # the import is now part of the run
            limits = Limits(self.bench.limits.timeout, max(2 * limits.sleep, 3.0))
        self.runs = next(self._counter)
        return self.bench.run(source, build, args=args, fresh=fresh, limits=limits, notes=notes)

    def observe(self, source: str) -> Notes:
        """What a script's probes see. A good build gets further, and shows the right values."""
        notes: Notes = {}
        limits = self.good_limits if self.good else self.bad_limits
        self.runs = next(self._counter)
        slower = Limits(min(3 * limits.timeout, self.bench.limits.timeout), limits.sleep)
        self.bench.run(source, self.good or self.bad, limits=slower, notes=notes)
        return notes

    def admits(self, program: Program) -> bool:
        """What can be told without running it."""
        if self.failure.at_site and not program.marked(SITE):
            return False
        if self.needs_seed and _DRAWS.search(program.text) and not is_seeded(program):
            return False
        return self.control is None or self.control.fits(program)

    def accepts(self, program: Program, *, times: int = 1) -> bool:
        for _ in range(times):
            if not self.failure.seen_in(self.run(program.text, self.bad), program):
                return False
            if self.good and not self.holds(program, self.good):
                return False
        if self.witness and not self.good:
            outcome = self.run(program.text, self.witness[0])
            if outcome.status == "passed":
                self._passed_on_witness.add(program.text)
            elif not outcome.same_as(self.witness[1]):
                return False
        return self.control is None or self.control.vouches_for(program, self.holds)

    def build_on(self, program: Program) -> None:
        """Called for each program that the search keeps."""
        if self.witness and program.text in self._passed_on_witness:
            self.good = self.witness[0]

    def holds(self, program: Program, build: Build | None = None) -> bool:
        """Whether it passes, and not merely because it never gets to its check."""
        build = build or self.bad
        if not self.failure.is_check:
            return self.run(program.text, build).status == "passed"
        notes: Notes = {}
        probed = program.edited({check: [ran(0), check] for check in program.marked(CHECK)})
        return self.run(probed.text, build, notes=notes).status == "passed" and bool(notes)


def is_seeded(program: Program) -> bool:
    """Whether it calls manual_seed, other than in a function that nothing uses."""
    names = program.names
    return any(
        all(names.of[f].reads for f in names.above(node) if isinstance(f, ast.FunctionDef))
        for node in program.each(ast.Call)
        if callee_name(node) == "manual_seed"
    )
