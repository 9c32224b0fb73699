"""What a script does, as a set of words, to compare it with a scenario."""

import ast
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from repro.catalogue.scenario import Case

# How code makes its data and looks at its results says nothing about what it exercises.
_INCIDENTAL_WORDS = """all allclose append arange assert_close clone device dtype equal extend eye F
    fill_ format full full_like grad item items join keys manual_seed mean nn ones ones_like rand
    randn requires_grad requires_grad_ shape sum tensor to tolist torch utils values zeros
    zeros_like autograd graph weight bias Linear Module forward backward Sequential ReLU Tanh
    parameters functional self data detach abs max __init__ __name__"""
_INCIDENTAL = frozenset(_INCIDENTAL_WORDS.split())
_PLUMBING = sys.stdlib_module_names - {"copy", "functools", "gc", "pickle", "threading", "weakref"}
IN_PLACE = "an in-place op"


def features_of_script(trees: Iterable[ast.AST]) -> frozenset[str]:
    return _features([node for tree in trees for node in ast.walk(tree)])


def features_of_case(case: Case) -> frozenset[str]:
    """Of the code that this variant reaches: its own branches, and the definitions they name."""
    sources = (case.scenario.source, *case.scenario.fixtures.values())
    blocks = [block for source in sources for block in source.blocks]
    nodes: list[ast.AST] = []
    named = {"scenario"}
    while found := [b for b in blocks if b.defines & named or not b.defines]:
        for block in found:
            blocks.remove(block)
            reached = list(_reached(block.node, case.settings))
            named |= {getattr(node, "id", "") or getattr(node, "arg", "") for node in reached}
            nodes += reached
    return _features(nodes)


def _reached(node: ast.AST, settings: Mapping[str, str]) -> Iterator[ast.AST]:
    yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If | ast.IfExp):
        match node.test:
            case ast.Compare(
                left=ast.Name(id=name),
                ops=[ast.Eq() | ast.NotEq() as op],
                comparators=[ast.Constant(value=value)],
            ) if name in settings:
                taken = (
                    node.body
                    if (settings[name] == value) == isinstance(op, ast.Eq)
                    else node.orelse
                )
                children = [*taken] if isinstance(taken, list) else [taken]
    for child in children:
        yield from _reached(child, settings)


def _features(nodes: Sequence[ast.AST]) -> frozenset[str]:
    own = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    own |= {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}
    found = set()
    for node in nodes:
        match node:
            case ast.Attribute(attr="grad", value=ast.Attribute(attr="autograd")):
                found.add("autograd.grad")
            case ast.Attribute(value=ast.Name(id=module)) | ast.alias(name=module) if (
                module in _PLUMBING
            ):
                pass
            case ast.Attribute(attr=name) | ast.alias(name=name):
                name = name.rpartition(".")[2]
                if name not in own and name not in _INCIDENTAL:
                    in_place = name.endswith("_") and not name.endswith("__")
                    found.add(IN_PLACE if in_place else name)
            case ast.AugAssign() | ast.keyword(arg="inplace"):
                found.add(IN_PLACE)
            case ast.keyword(arg=str(name), value=ast.Constant(value=bool() | str())):
                found.update({name} - _INCIDENTAL)
            case ast.FunctionDef(name=name) if name.startswith("__") and name != "__init__":
                found.add(name)
            case ast.Slice():
                found.add("a slice")
    return frozenset(found)


class Rarity:
    """Weighs each word by how few scenarios have it."""

    def __init__(self, sets: Sequence[frozenset[str]]) -> None:
        counts = Counter(word for words in sets for word in words)
        self._weights = {word: math.log((len(sets) + 1) / n) for word, n in counts.items()}

    def weight(self, words: Iterable[str]) -> float:
        return sum(self._weights.get(word, 0.0) for word in sorted(words))

    def share(self, of: frozenset[str], found_in: frozenset[str]) -> float:
        whole = self.weight(of)
        return self.weight(of & found_in) / whole if whole else 0.0
