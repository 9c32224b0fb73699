"""The order of the edits: first what cuts most for the fewest runs."""

from functools import partial
from pathlib import Path

from repro.triage.minimising import classes, deleting, expressions, inlining, unwrapping, values
from repro.triage.minimising.search import Search, Step

# Upstream asks for about 20 lines. Below 10, a name is worth more than the line that it takes.
WANTED_LINES, FEW_LINES = 20, 10


def follow_plan(search: Search, names: frozenset[str], folder: Path) -> None:
    """`names` are the script's own variables, and `folder` holds its neighbours."""
    sweep = [
        Step("dropping what never runs", search.dead_code, remembers=False),
        Step("dropping what is never read", deleting.dead_stores, remembers=False),
    ]
    delete = Step("deleting statements", deleting.statements, remembers=False)
    opening = [
        sweep[0],
        Step("dropping printing", deleting.noise),
        Step("deleting statements", deleting.runs_of_statements),
        Step("inlining settings", values.constants, watches=True),
    ]
    main = [
        Step("unwrapping loops", unwrapping.loops, grows=True, watches=True),
        Step("splitting tuples", inlining.tuples, grows=True),
        delete,
        Step("unwrapping blocks", unwrapping.blocks),
        Step("replacing values", values.literals, watches=True),
        *sweep,
        Step("inlining modules", partial(inlining.neighbours, folder=folder), grows=True),
        Step("inlining functions", inlining.functions, grows=True),
        Step("inlining constants", partial(inlining.aliases, original=names)),
        Step("replacing models", values.layers, watches=True),
        Step("dropping layers", values.sequentials),
        Step("simplifying expressions", expressions.parts),
        *sweep,
        Step("dropping parameters", expressions.parameters),
        Step("inlining generators", inlining.generators, grows=True),
        Step("inlining base classes", classes.bases, grows=True),
        Step("inlining classes", classes.instances, grows=True),
        Step("inlining attributes", classes.attributes, grows=True),
    ]
    fine = [
        Step("dropping arguments", expressions.items),
        Step("shrinking sizes", expressions.sizes),
        Step("emptying hooks", expressions.hooks),
        Step("unwrapping returns", unwrapping.early_returns, grows=True),
        Step("merging variables", values.same_objects, watches=True),
        Step("unwrapping comprehensions", unwrapping.comprehensions, grows=True),
        Step("unwrapping containers", inlining.containers),
        Step("dropping names", deleting.unread_targets),
    ]
    last = [
        Step("unrolling loops", unwrapping.unrolled, grows=True, above=FEW_LINES),
        Step("deleting pairs", deleting.pairs_of_statements),
        Step("inlining variables", inlining.temporaries, above=FEW_LINES),
        Step("writing out values", values.exact_literals, watches=True, above=WANTED_LINES),
    ]
    search.start()
    for step in (*opening, *main, *main):
        search.take(step)
    search.repeat([*fine, *main])
    search.repeat([*last, *fine, *main])
