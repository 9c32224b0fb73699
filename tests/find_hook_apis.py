"""Writes the public hook APIs of the torch that runs it, with their options, to a JSON file.

A name counts when it speaks of a hook or a callback, or when a module that exists for hooks
exports it. Importing all of torch is slow and has side effects, so its source is searched
first, and only the modules that define such a name are inspected. Runs on Python 3.8 and up.
"""

import inspect
import json
import re
import sys
from importlib import import_module
from pathlib import Path

import torch

HOOK_NAME = re.compile(r"hook|callback|retains?_grad|GradBucket", re.I)
DEFINITION = re.compile(rb"^(?:    )?(?:def|class) (?!_)\w*(?:[Hh]ook|[Cc]allback)", re.M)
WHOLE_MODULES = re.compile(
    r"torch\.(autograd\.graph|utils\.(hooks|checkpoint|module_tracker)|.*\.ddp_comm_hooks.*)"
)


def is_public(dotted):
    return not any(part.startswith("_") for part in dotted.split("."))


def module_names():
    """What a private module defines may be exported by its nearest public package."""
    names = {"torch", "torch.autograd", "torch.distributed"}  # these export C++ classes
    root = Path(torch.__file__).parent
    for path in root.rglob("*.py"):
        parts = ["torch", *path.relative_to(root).with_suffix("").parts]
        while not is_public(".".join(parts)):
            parts.pop()
        name = ".".join(parts)
        if name not in names and (
            WHOLE_MODULES.fullmatch(name) or DEFINITION.search(path.read_bytes())
        ):
            names.add(name)
    return sorted(names)


def own_members(kind):
    """What a class adds to its public bases; an override is its base's API."""
    bases = [base for base in kind.__mro__[1:] if is_public(f"{base.__module__}.{base.__name__}")]
    inherited = {name for base in bases for name in dir(base)}
    for name in dir(kind):
        if is_public(name) and HOOK_NAME.search(name) and name not in inherited:
            yield name, getattr(kind, name, None)


def exports(module):
    for name, value in sorted(vars(module).items()):
        if is_public(name) and (inspect.isclass(value) or inspect.isroutine(value)):
            home = getattr(value, "__module__", None) or ""
            # A name that another public module defines is counted there.
            if home == module.__name__ or (home.startswith("torch.") and not is_public(home)):
                yield name, value


def options(value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.default is not each.empty]


def find():
    found, broken, seen = {}, {}, set()
    classes = {"grad_fn": type(torch.ones(1, requires_grad=True).sin().grad_fn)}
    for module_name in module_names():
        try:
            module = import_module(module_name)
        except Exception as error:
            broken[module_name] = repr(error)
            continue
        for name, value in exports(module):
            # FloatTensor and its kin only repeat Tensor's methods.
            if id(value) in seen or isinstance(value, type(torch.FloatTensor)):
                continue
            seen.add(id(value))
            whole = WHOLE_MODULES.fullmatch(module_name) and name in getattr(
                module, "__all__", [name]
            )
            if HOOK_NAME.search(name) or whole:
                found[f"{module_name}.{name}"] = options(value)
            if inspect.isclass(value):
                classes[f"{module_name}.{name}"] = value
    for class_name, kind in classes.items():
        found.update({f"{class_name}.{name}": options(value) for name, value in own_members(kind)})
    return {"found": found, "broken": broken}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(find(), indent=1, sort_keys=True))
