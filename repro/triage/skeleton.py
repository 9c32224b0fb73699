"""A repro as a scenario file, with its claims filled in from what was measured."""

import ast
import re
from collections.abc import Iterator

from packaging.version import Version

from repro.execution.formatting import formatted
from repro.execution.outcome import Outcome
from repro.releases import ALL, LATEST
from repro.triage.minimising.program import Edit, Program, rewritten
from repro.triage.reading import parse
from repro.triage.survey import Survey

_HEAD = """TODO: state the expected behaviour in one sentence.

TODO: give the cause and the detail that triggers it, pass `device` to each tensor and model,
assert the right values, add an Issue field, and check the ranges with `run --record`."""


def skeleton(source: str, survey: Survey) -> str:
    program = Program(parse(source))
    imports = [n for n in program.tree.body if isinstance(n, ast.Import | ast.ImportFrom)]
    rest = [node for node in program.tree.body if node not in imports]
    outside = [node for node in rest if _stands_alone(program, node)]
    function = parse("def scenario(device): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = [node for node in rest if node not in outside] or function.body
    # What was global to the script is now local to the function.
    edit: Edit = {node: ast.Nonlocal(node.names) for node in program.each(ast.Global)}
    code = ast.unparse(ast.Module([*imports, *outside, rewritten(function, edit)], []))
    text = "\n\n".join(filter(None, [_HEAD, "\n".join(_fields(survey))]))
    docstring = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return formatted(f'"""{docstring}\n"""\n\n{code}\n')


def _stands_alone(program: Program, node: ast.stmt) -> bool:
    """Whether it is a definition that needs none of the script's variables."""
    names = program.names
    return (
        isinstance(node, ast.FunctionDef | ast.ClassDef)
        and node.name not in ("scenario", "workaround")
        and not any(isinstance(inner, ast.Global) for inner in ast.walk(node))
        and all(
            names.of[read].scope is not program.tree or read.id == node.name
            for read in names.reads_in(node)
        )
    )


def _fields(survey: Survey) -> Iterator[str]:
    spans = survey.spans
    for position, span in enumerate(spans):
        if span[0].fails and (symptom := _symptom(span[-1].outcome)):
            low, high = (Version(seen.release) for seen in (span[0], span[-1]))
            bounds = [] if low <= Version(ALL[0]) else [f">={low.base_version}"]
            if position + 1 < len(spans) or high < Version(LATEST):
                bounds.append(f"<={high.base_version}")
            if len(bounds) == 2 and low == high:
                bounds = [f"=={low.base_version}"]
            yield f"Bug: {','.join(bounds) or 'all'} {symptom}"
    if any(seen.fails and seen.is_check for seen in survey.observations):
        yield "Effect: other"


def _symptom(outcome: Outcome) -> str | None:
    signature = outcome.signature
    if signature is None or outcome.status == "timeout":
        return None
    if outcome.status != "failed":
        crash = f"crashes {signature.kind}" if signature.kind.startswith("SIG") else None
        return "hangs" if outcome.status == "hung" else crash
    # Numbers and quoted names drift between releases, so the longest stretch without any is kept.
    fragment = max(re.split(r"[\d\"'<>\\]+", signature.message), key=len).strip()[:60].strip()
    return f'raises {signature.kind} "{fragment}"' if fragment else None
