"""Edits that put a definition where it is used: functions, classes, variables and neighbours."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from repro.errors import UsageError
from repro.triage.minimising.names import Variable
from repro.triage.minimising.program import (
    Edit,
    Program,
    assign,
    call,
    callee_name,
    changed,
    load,
    rewritten,
)
from repro.triage.neighbours import file_of
from repro.triage.reading import parse, read_script


def functions(program: Program) -> Iterator[Edit]:
    """A call becomes the function's body, where that does not multiply the code."""
    names = program.names
    for function in program.each(ast.FunctionDef):
        is_method = isinstance(names.parent[function], ast.ClassDef)
        uses: list[ast.expr] = [*names.of[function].reads]
        if is_method:
            uses = [node for node in program.each(ast.Attribute) if node.attr == function.name]
        length = sum(isinstance(node, ast.stmt) for node in ast.walk(function)) - 1
        if function.name.startswith("__") or (len(uses) - 1) * (length - 1) > 3:
            continue
        if any(function in names.above(use) for use in uses):
            continue
        for use in uses:
            site = names.parent[use]
            if isinstance(site, ast.Call) and site.func is use:
                static = [d for d in function.decorator_list if ast.unparse(d) == "staticmethod"]
                receiver = [use.value] if isinstance(use, ast.Attribute) and not static else []
                if edit := _inlined(program, function, site, [*receiver, *site.args]):
                    yield {**edit, function: None} if is_method and len(uses) == 1 else edit


def classes(program: Program) -> Iterator[Edit]:
    """A class with one instance becomes a bare object, its set-up code, and plain functions."""
    names = program.names
    for definition in program.each(ast.ClassDef):
        uses = [n for n in names.of[definition].reads if definition not in names.above(n)]
        methods = {n.name: n for n in definition.body if isinstance(n, ast.FunctionDef)}
        site = names.parent[uses[0]] if len(uses) == 1 else None
        if not isinstance(site, ast.Call) or site.func is not uses[0]:
            continue
        statement = names.statement(site)
        targets = getattr(statement, "targets", [None])
        named = isinstance(targets[0], ast.Name) and names.parent[site] is statement
        name = targets[0].id if named else _free_name(program, definition.name.lower())
        bases = [base for base in definition.bases if ast.unparse(base) != "object"]
        made = call(bases[0] if bases else "types.SimpleNamespace")
        lines: list[ast.stmt] = []
        if setup := methods.pop("__init__", None):
            body = _body_for(program, setup, site, [load(name), *site.args])
            for line in body or ():
                inner = getattr(line, "value", None)
                if isinstance(inner, ast.Call) and callee_name(inner) == "__init__":
                    made = changed(inner, func=made.func)
                else:
                    lines.append(line)
        else:
            made = changed(site, func=made.func)
        if any(not method.args.args or method.decorator_list for method in methods.values()):
            continue
        plain = [_unbound(program, method, name) for method in methods.values()]
        direct: Edit = {}
        for node in names.nodes:
            if isinstance(node, ast.Attribute) and node.attr in methods:
                direct[node] = load(node.attr)
        entry = next((each for each in ("__call__", "forward") if each in methods), None)
        called: Edit = {
            node.func: load(entry)
            for node in program.each(ast.Call)
            if entry and isinstance(node.func, ast.Name) and node.func.id == name
        }
        start = [assign(name, made), *(_with_direct_calls(n, methods) for n in (*plain, *lines))]
        rest = [] if named else [rewritten(statement, {site: load(name)})]
        yield {definition: None, statement: [*start, *rest], **direct, **called}
        if entry == "forward":  # hooks on the model itself run only when it is called
            bind = assign(ast.Attribute(load(name), entry, ast.Store()), load(entry))
            yield {definition: None, statement: [*start, bind, *rest], **direct}


def attributes(program: Program) -> Iterator[Edit]:
    """`state.count` becomes the variable `count`."""
    names = program.names
    for stored in program.each(ast.Attribute):
        owner = names.of.get(stored.value)
        if (
            isinstance(stored.ctx, ast.Store)
            and owner
            and not isinstance(owner.bindings[0], ast.arg)
        ):
            name = _free_name(program, stored.attr)
            edit: Edit = {
                node: ast.Name(name, node.ctx)
                for node in program.each(ast.Attribute)
                if node.attr == stored.attr and names.of.get(node.value) is owner
            }
            if stored.attr == "forward":
                called = (node.func for node in program.each(ast.Call))
                edit.update({each: load(name) for each in called if names.of.get(each) is owner})
            yield edit


def tuples(program: Program) -> Iterator[Edit]:
    """`a, b = x, y` becomes two statements, so that each can go by itself."""
    for node in program.each(ast.Assign):
        match node:
            case ast.Assign(
                targets=[ast.Tuple(elts=targets)],
                value=ast.Tuple(elts=values) | ast.List(elts=values),
            ) if len(targets) == len(values):
                yield {node: [assign(*pair) for pair in zip(targets, values, strict=True)]}


def containers(program: Program) -> Iterator[Edit]:
    """A list or a dict of one item becomes the item."""
    for statement, variable in _assignments(program):
        match statement.value:
            case ast.Dict(values=[only]) | ast.List(elts=[only]) | ast.Tuple(elts=[only]):
                uses = [(program.names.parent[read], read) for read in variable.reads]
                lookups = {use: read for use, read in uses if isinstance(use, ast.Subscript)}
                yield {statement.value: only, **lookups}


def aliases(program: Program, original: frozenset[str]) -> Iterator[Edit]:
    """A constant, or another name for the same thing, is written where it is used."""
    for statement, variable in _assignments(program):
        value, other = statement.value, program.names.of.get(statement.value)
        if other and other.name not in original:  # a name of ours must not outlive the user's
            yield {statement: None, **_renamed(other, variable.name)}
        if _is_plain(value) or (isinstance(value, ast.Tuple) and not program.names.reads_in(value)):
            for reads in (variable.reads, _reads_after(program, statement, variable)):
                yield {statement: None, **dict.fromkeys(reads, value)}


def temporaries(program: Program) -> Iterator[Edit]:
    """A value or a one-line function that is used once is written where it is used."""
    for function in program.each(ast.FunctionDef):
        match program.names.of[function].reads, function.body, function.decorator_list:
            case [read], [ast.Return() | ast.Expr() | ast.Pass() as only], []:
                result = getattr(only, "value", None) or ast.Constant(None)
                yield {function: None, read: ast.Lambda(function.args, result)}
    # The shortest first, since a long expression needs its name the most.
    for statement, variable in sorted(_assignments(program), key=lambda a: len(ast.unparse(a[0]))):
        reads = _reads_after(program, statement, variable)
        if len(reads) == 1:
            yield {statement: None, reads[0]: statement.value}


def own_names(program: Program, original: frozenset[str]) -> Iterator[Edit]:
    """A name that got a number to avoid a clash loses it, once the clash is gone."""
    for variable in program.names.variables.values():
        stem = re.sub(r"(_\d+)+$", "", variable.name)
        if variable.name not in original and _free_name(program, stem) == stem:
            yield _renamed(variable, stem)


def neighbours(program: Program, folder: Path) -> Iterator[Edit]:
    """A module that lies beside the script is pasted in, so that the result stands alone."""
    for node in program.names.nodes:
        edit: Edit = {}
        match node:
            case ast.ImportFrom(module=str(module), level=0):
                after = [assign(a.asname, load(a.name)) for a in node.names if a.asname]
            case ast.Import(names=[ast.alias(name=module) as alias]):
                after = []
                for use in program.each(ast.Attribute):
                    if ast.unparse(use.value) == (alias.asname or module):
                        edit[use] = ast.Name(use.attr, use.ctx)
            case _:
                continue
        try:
            path = file_of(module, folder)
            body = parse(read_script(path)).body if path else []
        except (UsageError, SyntaxError):
            continue
        kept = [line for line in body if not re.match("if __name__|from __fut", ast.unparse(line))]
        if kept:
            yield {**edit, node: [*kept, *after]}


def _inlined(
    program: Program, function: ast.FunctionDef, site: ast.Call, args: list[ast.expr]
) -> Edit | None:
    body = _body_for(program, function, site, args)
    if body is None:
        return None
    result: ast.expr = ast.Constant(None)
    last = body[-1] if body else None
    if isinstance(last, ast.Return):
        body, result = body[:-1], last.value or result
    names, statement = program.names, program.names.statement(site)
    if body and names.scope[site] is not names.scope[statement]:
        return None
    if isinstance(statement, ast.Expr) and statement.value is site:
        if isinstance(last, ast.Return) and not _is_plain(result):
            body.append(changed(ast.Expr(result), marks=getattr(last, "marks", ())))
        return {statement: body}
    return {statement: [*body, rewritten(statement, {site: result})]}


def _body_for(
    program: Program, function: ast.FunctionDef, site: ast.Call, args: list[ast.expr]
) -> list[ast.stmt] | None:
    """The function's body as it would read at the call, with at most one return, at its end."""
    names, spec = program.names, function.args
    own = [node for node in ast.walk(function) if names.scope.get(node) is function]
    early = [n for n in own if isinstance(n, ast.Return) and n is not function.body[-1]]
    if early or any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own):
        return None
    passed = _passed(spec, args, site.keywords)
    if passed is None:
        return None
    statement = names.statement(site)
    caller = names.scope[statement]
    results = {
        n.id
        for t in getattr(statement, "targets", ())
        for n in ast.walk(t)
        if isinstance(n, ast.Name)
    }
    taken = {name for scope, name in names.variables if scope in (caller, program.tree)} - results
    edit: Edit = {node: None for node in own if isinstance(node, ast.Global | ast.Nonlocal)}
    if caller is program.tree:
        for node in ast.walk(function):
            if isinstance(node, ast.Nonlocal) and node not in edit:
                edit[node] = ast.Global(node.names)
    first: list[ast.stmt] = []
    for (scope, name), variable in names.variables.items():
        if scope is not function:
            continue
        value = passed.get(name)
        in_expression = len(function.body) == 1 and len(variable.reads) <= 1
        if value and len(variable.bindings) == 1 and (_is_plain(value) or in_expression):
            edit.update(dict.fromkeys(variable.reads, value))
            continue
        new = _free_name(program, name) if name in taken and not variable.is_import else name
        if name == "self" and isinstance(owner := names.parent[function], ast.ClassDef):
            new = _free_name(program, owner.name.lower())
        edit.update(_renamed(variable, new))
        if value:
            first.append(assign(new, value))
    return [*first, *rewritten(function, edit).body]


def _passed(
    spec: ast.arguments, args: list[ast.expr], keywords: list[ast.keyword]
) -> dict[str, ast.expr] | None:
    if any(isinstance(arg, ast.Starred) for arg in args) or any(not k.arg for k in keywords):
        return None
    positional = [argument.arg for argument in (*spec.posonlyargs, *spec.args)]
    passed = dict(zip(reversed(positional), reversed(spec.defaults), strict=False))
    passed.update((a.arg, d) for a, d in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if d)
    passed.update(zip(positional, args, strict=False))
    known = {*positional, *(argument.arg for argument in spec.kwonlyargs)}
    passed.update((k.arg, k.value) for k in keywords if k.arg and k.arg in known)
    if spec.vararg:
        passed[spec.vararg.arg] = ast.Tuple(args[len(positional) :], ast.Load())
    if spec.kwarg:
        extra = [k for k in keywords if k.arg not in known]
        passed[spec.kwarg.arg] = ast.Dict(
            [ast.Constant(k.arg) for k in extra], [k.value for k in extra]
        )
    return passed


def _unbound(program: Program, method: ast.FunctionDef, instance: str) -> ast.stmt:
    this = method.args.args[0]
    return rewritten(method, {**_renamed(program.names.of[this], instance), this: None})


def _with_direct_calls(node: ast.stmt, methods: dict[str, ast.FunctionDef]) -> ast.stmt:
    uses = [n for n in ast.walk(node) if isinstance(n, ast.Attribute) and n.attr in methods]
    return rewritten(node, {use: load(use.attr) for use in uses})


def _renamed(variable: Variable, name: str) -> Edit:
    edit: Edit = {}
    for node in (*variable.bindings, *variable.reads) if name != variable.name else ():
        if isinstance(node, ast.Name):
            edit[node] = changed(node, id=name)
        elif isinstance(node, ast.arg):
            edit[node] = changed(node, arg=name)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler):
            edit[node] = changed(node, name=name)
    return edit


def _free_name(program: Program, name: str) -> str:
    used = {known for _, known in program.names.variables}
    return next(
        n for n in (name, *(f"{name}_{i}" for i in range(2, len(used) + 3))) if n not in used
    )


def _is_plain(node: ast.expr) -> bool:
    """Whether it can be repeated without doing anything twice."""
    if isinstance(node, ast.Attribute):
        return _is_plain(node.value)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Name | ast.Constant)


def _assignments(program: Program) -> Iterator[tuple[ast.Assign, Variable]]:
    for node in program.each(ast.Assign):
        variable = program.names.of.get(node.targets[0]) if len(node.targets) == 1 else None
        if variable and not isinstance(variable.scope, ast.ClassDef):
            yield node, variable


def _reads_after(program: Program, statement: ast.Assign, variable: Variable) -> list[ast.Name]:
    """The reads that see this assignment: those up to the next one, in the order of the source."""
    if len(variable.bindings) == 1:
        return variable.reads
    order = {node: position for position, node in enumerate(program.names.nodes)}

    def place(node: ast.AST) -> int:
        return order[program.names.statement(node)]

    start = order[statement]
    end = min((p for p in map(place, variable.bindings) if p > start), default=len(order))
    return [read for read in variable.reads if start < place(read) <= end]
