"""A program as a stand-alone script, which runs its control and then its hooked form."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from textwrap import indent

from repro.fuzz.inside.placing import CPU, placed
from repro.fuzz.inside.program import SEE, Step
from repro.fuzz.remote import INSIDE, Suspect
from repro.syntax.formatting import formatted

CONTROL = "expected = run(hooked=False)"
PROMISES = {
    "observer": "A hook that only observes changes nothing.",
    "removed": "A hook that has been removed is as if it had never been there.",
    "gradient": "A hook sees the gradient that autograd.grad gives.",
    "edit": "A hook's result has the effect of the same edit written into the program.",
    "order": "Hooks are called as often as the documentation says, and in its order.",
    "checkpoint": "A checkpoint gives what the plain call gives.",
    "crash": "A program that works without hooks does not crash, hang or assert with them.",
    "releases": "A hook sees the same on every release.",
}
# `import torch` alone does not load these on every release.
_SUBMODULES = re.compile(
    r"concurrent\.futures|torch\.(?:utils\.(?:checkpoint|module_tracker|flop_counter)|nn\.utils\.prune|_dynamo"
    r"|quantization|autograd\.forward_ad|distributed\.(?:fsdp|tensor(?:\.parallel|\.debug)?)\b"
    r"|distributed\._composable|distributed\.algorithms\._checkpoint\.checkpoint_wrapper"
    r"|distributed\.algorithms\.ddp_comm_hooks(?:\.\w+_hooks?(?=\.))?)"
)
_LISTS = ("seen", "calls", "wanted", "everywhere")


def script_for(suspect: Suspect, device: str = CPU) -> str:
    failure = suspect.failure
    run = _function(suspect.tidied)
    if device != CPU:
        run = ast.unparse(placed(run, device))
    ending = ["torch.set_default_dtype(torch.float64)", CONTROL, "got = run(hooked=True)"]
    if suspect.baseline:
        release, seen = suspect.baseline
        seen = seen[0] if _returns_early(suspect.tidied) else seen
        literal = re.sub(r"\b(nan|inf)\b", r"float('\1')", repr(seen))
        ending[1] = f"expected = {literal}  # as on torch {release}"
    if failure.how == "differs":
        what = failure.what.partition(":")[0]
        if "weakref.ref(" in run:
            wrapped = "fates([{}])[0]" if _returns_early(suspect.tidied) else "fates({})"
            if device != CPU:
                wrapped = wrapped.replace("{}", f"settled({{}}, {device!r})")
            ending = [re.sub(r"run\(.*", lambda m: wrapped.format(m[0]), line) for line in ending]
        message = f"the {what} with hooks is {{got}}, expected {{expected}}"
        ending.append(f'assert not differs(got, expected), f"{message}"')
    body = "\n\n".join([run, "\n".join(ending)])
    code = "\n\n".join([*_definitions(body), body])
    return formatted(f'"""{PROMISES[suspect.oracle]}"""\n\n{_imports(code)}\n\n{code}\n')


def _returns_early(steps: Sequence[Step]) -> bool:
    """Whether the one observation is the last step, which can then simply return it."""
    return [at for at, step in enumerate(steps) if step.kind.startswith(SEE)] == [len(steps) - 1]


def _function(steps: Sequence[Step]) -> str:
    parts = [_both_forms(step) for step in steps]
    if _returns_early(steps):
        parts[-1] = re.sub(r"seen\.append\((.*)\)", r"return \1", parts[-1])
    elif any(step.kind.startswith(SEE) for step in steps):
        parts.append("return seen")
    body = "\n".join(parts)
    if re.search(r"\bscope\.", body):
        body = f"with contextlib.ExitStack() as scope:\n{indent(body, '    ')}"
    start = [f"{name} = []" for name in _LISTS if re.search(rf"\b{name}\b", body)]
    body = "\n".join(["torch.manual_seed(0)", *start, body])
    return f"def run(hooked):\n{indent(body, '    ')}"


def _both_forms(step: Step) -> str:
    # The asserts only keep the shrinker from turning a step into a misuse.
    code, control = (
        [line for line in form.splitlines() if line != "pass" and not line.startswith("assert ")]
        for form in (step.code, step.control)
    )
    if code == control:
        return "\n".join(code) or "pass"
    lines = ["if hooked:", *(f"    {line}" for line in code)]
    return "\n".join(lines + ["else:", *(f"    {line}" for line in control)] * bool(control))


class _Unannotated(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        assert node.value
        return ast.Assign([node.target], node.value, lineno=node.lineno)


@cache
def _props() -> dict[str, str]:
    """The source of each definition that programs may use, each after those of its own file."""
    found = {}
    for path in sorted((INSIDE / "props").glob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            match node:
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    found[name] = ast.unparse(_Unannotated().visit(node))
                case ast.Assign(targets=[ast.Name(id=name)]):
                    found[name] = ast.unparse(node)
    return found


def _names(code: str) -> set[str]:
    """Those that the code reads and does not bind."""
    nodes = list(ast.walk(ast.parse(code)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return {node.id for node in names} - bound


def _definitions(code: str) -> Iterator[str]:
    props, used = _props(), list(_names(code))
    for name in used:
        used += _names(props.get(name, "")) - set(used)
    return (source for name, source in props.items() if name in used)


def _imports(code: str) -> str:
    modules = {*(_names(code) & sys.stdlib_module_names), "torch", *_SUBMODULES.findall(code)}
    return "\n".join(f"import {module}" for module in sorted(modules))
