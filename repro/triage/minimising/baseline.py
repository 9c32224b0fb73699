"""Before any shrinking: does the script fail, always, and in a way that can be kept honest?"""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from repro.errors import UsageError
from repro.execution.outcome import Outcome
from repro.triage.bench import STOPPED, Limits
from repro.triage.causes import cause_of, is_check
from repro.triage.minimising.deleting import without_dependents
from repro.triage.minimising.failure import failure_of
from repro.triage.minimising.oracle import Oracle, is_seeded
from repro.triage.minimising.program import Program
from repro.triage.reading import parse, syntax_error

MAX_STOPPED = 30
# The script is repeated to see whether it is flaky: this often, if it is quick.
REPEATS, FEWEST_REPEATS, SECONDS_FOR_REPEATS = 12, 3, 4.0


class CannotMinimise(UsageError):
    """The script is not one that can be shrunk. The message says why."""


class Flaky(CannotMinimise):
    """The script does not do the same thing each time."""


def establish(
    oracle: Oracle, source: str, args: tuple[str, ...], say: Callable[[str], None]
) -> Program:
    """The program to start from. Tells the oracle the failure, and how long a run may take."""
    bad, good = oracle.bad, oracle.good
    first = oracle.run(source, bad, args=args)
    if cause := cause_of(first, source, bad.python_version):
        raise CannotMinimise(f"on torch {bad.release}, {cause.kind}: {cause.message}")
    if error := syntax_error(source):
        raise CannotMinimise(
            f"line {error.lineno} has syntax too new for the Python that runs hookrepro; "
            f"install hookrepro on Python {bad.python_version}"
        )
    program = Program(parse(source)).edited({})
    if args:  # as a line of the script, they can be shrunk away like any other
        program = program.starting_with(f"import sys\nsys.argv[1:] = {list(args)!r}")
    # Only a hang is too slow to run again just for its line number in our own layout.
    if first.status in ("hung", "timeout"):
        oracle.bad_limits = _limits_for_hang(oracle, program, first)
    program, outcome = _without_stopped(oracle, program, say)
    if outcome.status == "passed" and not oracle.bench.fresh:
        _require_steady([outcome, *_repeats(oracle, program)], f"torch {bad.release}")
        oracle.bench.fresh = True  # some failures come only as the interpreter exits
        oracle.bad_limits = oracle.bench.limits
        outcome = oracle.run(program.text, bad)
        if outcome.failed:
            say("It fails only in a new interpreter, so each run starts one. This is slow.")
    if not outcome.failed:
        raise CannotMinimise(f"the script passes on torch {bad.release}: nothing to minimise")
    repeats = [outcome, *_repeats(oracle, program)]
    check = is_check(outcome, program.text)
    failure = failure_of(outcome, program, is_check=check, has_good=good is not None)
    _require_steady(repeats, f"torch {bad.release}", failure.has_signature_of)
    if not check and not all(failure.seen_in(each, program) for each in repeats):
        failure = replace(failure, at_site=False, in_function=None)
    oracle.failure, oracle.needs_seed = failure, check and is_seeded(program)
    seconds = 0.0
    if good:
        program, passed = _without_stopped(oracle, program, say, on_good=True)
        if passed.status != "passed":
            cause = cause_of(passed, program.text, good.python_version)
            why = f"{cause.kind}: {cause.message}" if cause else passed
            raise CannotMinimise(
                f"the script does not pass on the good build, torch {good.release} ({why}); "
                "choose another, or leave out --good"
            )
        seconds = passed.seconds
        oracle.good_limits = room_for(seconds, oracle.bench.limits)
    if outcome.status not in ("hung", "timeout"):
        oracle.bad_limits = room_for(max(outcome.seconds, seconds), oracle.bench.limits)
    return program


def room_for(seconds: float, most: Limits) -> Limits:
    """An edit can make an endless loop, which must not cost the user's whole timeout."""
    return Limits(min(most.timeout, 1 + 3 * seconds), min(most.sleep, 1 + seconds))


def _limits_for_hang(oracle: Oracle, program: Program, full: Outcome) -> Limits:
    """The shortest wait after which the script is found stuck in the same function."""
    most = oracle.bench.limits
    for seconds in (0.15, 0.5, 2.0, 10.0):
        if full.status == "hung":
            oracle.bad_limits = Limits(most.timeout, min(seconds, most.sleep))
        else:
            oracle.bad_limits = Limits(min(max(seconds, 1.0), most.timeout), most.sleep)
        quick = oracle.run(program.text, oracle.bad)
        if quick.same_as(full) and _stack(quick)[:4] == _stack(full)[:4]:
            return oracle.bad_limits
    return most


def _stack(outcome: Outcome) -> list[str]:
    return [frame.function for frame in outcome.frames]


def _without_stopped(
    oracle: Oracle, program: Program, say: Callable[[str], None], *, on_good: bool = False
) -> tuple[Program, Outcome]:
    """Leave out what the guard stops: the failure seldom needs a log file or a download."""
    allowed = {node.id for node in program.names.undefined}
    for _ in range(MAX_STOPPED):
        outcome = oracle.run(program.text, oracle.good if on_good and oracle.good else oracle.bad)
        if STOPPED not in outcome.traceback:
            return program, outcome
        what = outcome.traceback.rpartition(f"{STOPPED}: ")[2].partition("\n")[0].strip(">")
        statement = program.statement_at(outcome.line)
        if statement is None:
            break
        line = program.text.split("\n")[(outcome.line or 1) - 1].strip()
        say(f"Stopped the script from {what}, and left out: {line}")
        program = without_dependents(program.edited({statement: None}), allowed)
    raise CannotMinimise(f"the script cannot go on without {what}, which candidates may not do")


def _repeats(oracle: Oracle, program: Program) -> list[Outcome]:
    found: list[Outcome] = []
    end = time.monotonic() + SECONDS_FOR_REPEATS
    while len(found) < REPEATS and (len(found) < FEWEST_REPEATS or time.monotonic() < end):
        found.append(oracle.run(program.text, oracle.bad))
    return found


def _require_steady(
    outcomes: list[Outcome], where: str, same: Callable[[Outcome], bool] | None = None
) -> None:
    if not all(map(same or outcomes[0].same_as, outcomes)):
        alike = (next(o for o in outcomes if o.same_as(each)) for each in outcomes)
        counts = "; ".join(f"{n} {text}" for text, n in Counter(map(str, alike)).most_common())
        raise Flaky(
            f"the failure is flaky, so it was not minimised. Of {len(outcomes)} runs on {where}: "
            f"{counts}. Seed torch, random and numpy, or repeat the failing step in a loop."
        )
