"""What "fails the same way" means while a script is being edited."""

import ast
import re
from dataclasses import dataclass
from pathlib import PurePath

from repro.execution.outcome import Outcome
from repro.triage.minimising.program import CHECK, Program, callee_name, mark, marks

SITE = "site"
_NUMBERS = re.compile(r"[\[(]*(?:#|nan|-?inf|\.\.\.)(?:[\s,\[\]()]|#|nan|-?inf|\.\.\.)*")


@dataclass(frozen=True)
class Failure:
    outcome: Outcome
    is_check: bool
    """The script itself called a result wrong."""
    at_site: bool = False
    """It must happen in the statement that is marked as its site."""
    in_function: tuple[str, str] | None = None
    """It must be raised by this function of a library."""

    def seen_in(self, outcome: Outcome, program: Program) -> bool:
        if not self.has_signature_of(outcome):
            return False
        if self.in_function and _raiser(outcome) != self.in_function:
            return False
        if not self.at_site:
            return True
        statement = program.statement_at(outcome.line)
        around = [statement, *program.names.above(statement)] if statement else []
        return any(SITE in marks(node) for node in around)

    def has_signature_of(self, outcome: Outcome) -> bool:
        if not self.is_check:
            return outcome.same_as(self.outcome)
        return outcome.status == "failed" and _wording(outcome) == _wording(self.outcome)


def failure_of(outcome: Outcome, program: Program, *, is_check: bool, has_good: bool) -> Failure:
    """The failure to keep. Its site, and the check if it is one, are marked in the program.

    A good build is what keeps an error or a crash from drifting to another cause. Without one,
    and for a check or a hang, which say little by themselves, the place must stay too.
    """
    statement = program.statement_at(outcome.line)
    if is_check:
        exits = [n for n in program.each(ast.Expr) if callee_name(n.value) in ("exit", "_exit")]
        for found in [statement] if statement else filter(_may_fail, exits):
            parent = program.names.parent[found]
            guarded = isinstance(parent, ast.If) and "__name__" not in ast.unparse(parent.test)
            ends = isinstance(found, ast.Raise) or found in exits
            mark(parent if guarded and ends else found, CHECK)
    elif has_good and outcome.status in ("failed", "crashed"):
        return Failure(outcome, False)
    elif outcome.status == "failed" and (raiser := _raiser(outcome)):
        return Failure(outcome, False, in_function=raiser)
    if statement and outcome.status in ("hung", "timeout"):
        loops = (node for node in program.names.above(statement) if isinstance(node, ast.While))
        statement = next(loops, statement)
    if statement:
        mark(statement, SITE)
    return Failure(outcome, is_check, at_site=statement is not None)


def _may_fail(statement: ast.Expr) -> bool:
    return not re.search(r"\((0|None)?\)$", ast.unparse(statement))


def _wording(outcome: Outcome) -> tuple[str, str]:
    """A check's message, with any tensor that it shows reduced to one mark."""
    if outcome.signature is None:
        return "", ""
    text = re.sub(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?", "#", outcome.signature.message)
    return outcome.signature.kind, _NUMBERS.sub("#", text)[:80]


def _raiser(outcome: Outcome) -> tuple[str, str] | None:
    """None when the script's own line raised."""
    if not outcome.frames or outcome.frames[-1].file == outcome.frames[0].file:
        return None
    return PurePath(outcome.frames[-1].file).name, outcome.frames[-1].function
