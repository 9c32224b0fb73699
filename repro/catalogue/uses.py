"""Which hook APIs a source tree calls, and which scenarios concern it. Nothing is imported."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from repro.catalogue.apis import HOOK_APIS, api_of
from repro.catalogue.comparing import Change
from repro.catalogue.scenario import Scenario
from repro.errors import UsageError

# Parts of torch that hooks go wrong together with, and the names below `torch.` that reach them.
SETTINGS = {
    "torch.compile": "compile _dynamo compiler",
    "torch.export": "export",
    "torch.fx": "fx",
    "torch.jit": "jit.script jit.trace",
    "torch.func": "func vmap",
    "forward AD": "autograd.forward_ad",
    "torch.distributed": "distributed nn.parallel.DistributedDataParallel",
    "autocast": "autocast amp cuda.amp cpu.amp",
    "quantization": "quantization ao.quantization",
    "nested tensors": "nested",
    "prune": "nn.utils.prune",
    "weight_norm": "nn.utils.weight_norm nn.utils.parametrizations.weight_norm",
    "spectral_norm": "nn.utils.spectral_norm nn.utils.parametrizations.spectral_norm",
}
# Keywords that switch on a behaviour of its own.
OPTIONS = ("with_kwargs", "always_call", "prepend")

_SETTING_OF = {f"torch.{name}": key for key, names in SETTINGS.items() for name in names.split()}
# The APIs that are called on an object, and so cannot be traced to an import of torch.
_METHOD = re.compile(r"_?register_|retain|queue_callback|join_hook|set_all_reduce_hook")
_NOT_OWN_CODE = ("__pycache__", "node_modules", "site-packages")
# A file with none of these words names nothing of interest, and is not parsed.
_WORTH_PARSING = re.compile(
    "|".join(
        ["hook", "Hook", *(name.rpartition(".")[2] for name in (*HOOK_APIS, *_SETTING_OF))]
    ).encode()
)


@dataclass
class Uses:
    apis: dict[str, str] = field(default_factory=dict)
    """Each with the first place that names it."""
    extras: set[str] = field(default_factory=set)
    """The SETTINGS and OPTIONS."""
    unparsed: list[str] = field(default_factory=list)

    def add(self, tree: ast.AST, file: str) -> None:
        names = _Names(tree)
        found = []
        for node in ast.walk(tree):
            if api := names.api(node):
                found.append((getattr(node, "lineno", 0), api))
            if isinstance(node, ast.Call) and names.api(node.func):
                self.extras.update(k.arg for k in node.keywords if k.arg and k.arg in OPTIONS)
            if setting := _SETTING_OF.get(names.dotted(node)):
                self.extras.add(setting)
        for dotted in names.imported.values():
            self.extras.update(
                s for n, s in _SETTING_OF.items() if f"{dotted}.".startswith(f"{n}.")
            )
        for line, api in sorted(found):
            self.apis.setdefault(api, f"{file}:{line}")

    def narrowed(self, change: Change) -> Change | None:
        """Without APIs that arrive and are never called, and warnings that are not about hooks."""
        words = ("hook", *(api.lower() for api in self.apis))
        kept = tuple(
            warning
            for warning in change.warnings
            if change.scenario.effect == "warning" or any(word in warning.lower() for word in words)
        )
        steps = tuple(
            step
            for step in change.steps
            if (step.kind != "added" or self._calls(step.api)) and (step.kind != "warning" or kept)
        )
        return replace(change, steps=steps, warnings=kept) if steps else None

    def _calls(self, need: str) -> bool:
        """Whether it calls the hook API behind `torch.a.b` or `torch.a.b(option)`."""
        name = need.partition("(")[0].rpartition(".")[2]
        return any(api.rpartition(".")[2] == name for api in self.apis)

    def lacks(self, scenario: Scenario) -> list[str]:
        """What a scenario also takes, that this code never calls."""
        own = Uses()
        for source in (scenario.source, *scenario.fixtures.values()):
            body = [block.node for block in source.blocks if "workaround" not in block.defines]
            own.add(ast.Module(body, []), "")
        apis = scenario.apis - self.apis.keys()
        hooks = {api for api in scenario.apis if "register_" in api}
        if scenario.variants and hooks - apis:  # variants may each try another kind of hook
            apis -= hooks
        return [*sorted(own.extras - self.extras), *sorted(apis)]


def uses_in(paths: list[Path]) -> Uses:
    uses = Uses()
    for path in paths:
        if not path.exists():
            raise UsageError(f"no such file or folder: {path}")
        files = list(_python_files(path))
        if not files:
            raise UsageError(f"{path} holds no Python files")
        for file in files:
            try:
                text = file.read_bytes()
                if _WORTH_PARSING.search(text):
                    with warnings.catch_warnings():  # bad escapes in other people's strings
                        warnings.simplefilter("ignore")
                        uses.add(ast.parse(text), str(file))
            except (OSError, SyntaxError, ValueError, RecursionError) as error:
                if file == path:
                    raise UsageError(f"cannot parse {file}: {error}") from error
                uses.unparsed.append(str(file))
    return uses


def _python_files(path: Path) -> Iterator[Path]:
    """Without hidden folders and environments, which hold other people's code."""
    if not path.is_dir():
        yield path
    for folder, below, names in os.walk(path):
        below[:] = sorted(
            name
            for name in below
            if not name.startswith(".")
            and name not in _NOT_OWN_CODE
            and not any(
                os.path.exists(f"{folder}/{name}/{m}") for m in ("pyvenv.cfg", "conda-meta")
            )
        )
        files = (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(Path.is_file, files)


class _Names:
    """What the names of one file stand for, as far as its imports and assignments tell."""

    def __init__(self, tree: ast.AST) -> None:
        self.imported: dict[str, str] = {}
        self._starred = False
        self._defined: set[str] = set()
        self._assigned: dict[str, ast.expr] = {}
        for node in ast.walk(tree):
            match node:
                case ast.Import(names=names):
                    for alias in names:
                        top = alias.name.partition(".")[0]
                        self.imported[alias.asname or top] = alias.name if alias.asname else top
                case ast.ImportFrom(module=module, names=names, level=level):
                    module = "." * level + (module or "")
                    self._starred |= names[0].name == "*" and module.startswith("torch.")
                    self.imported.update({a.asname or a.name: f"{module}.{a.name}" for a in names})
                case ast.FunctionDef(name=name):
                    self._defined.add(name)
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._assigned[name] = value

    def dotted(self, node: ast.AST) -> str:
        """`nn.utils.prune` in full, or nothing for what does not start at an import."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(node.value)
            return owner and f"{owner}.{node.attr}"
        return self.imported.get(node.id, "") if isinstance(node, ast.Name) else ""

    def api(self, node: ast.AST) -> str | None:
        match node:
            case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(str(name)), *_]):
                return self._method(owner, name)
            case ast.Name() | ast.Attribute() if self.dotted(node).startswith("torch."):
                owner_name, _, name = self.dotted(node).rpartition(".")
                if name not in HOOK_APIS:
                    return None
                if name == "checkpoint":  # also the name of its module, and of a distributed one
                    return name if owner_name == "torch.utils.checkpoint" else None
                return api_of(ast.Attribute(ast.Name(owner_name), name))
            case ast.Name(id=name) if self._starred and name not in self._defined:
                return name if name in HOOK_APIS else None
            case ast.Attribute(value=owner, attr=name):
                return self._method(owner, name)
        return None

    def _method(self, owner: ast.expr, name: str) -> str | None:
        if name not in HOOK_APIS or not _METHOD.match(name):
            return None
        if isinstance(owner, ast.Name):
            if owner.id in ("self", "cls") and name in self._defined:
                return None  # a method of its own that shares the name
            made = self._assigned.get(owner.id)
            if made and (api := api_of(ast.Attribute(made, name))) not in (None, name):
                return api  # a node or an optimizer, by where it came from
        return api_of(ast.Attribute(owner, name))
