"""A program to check: a script with its arguments, or a module as `python -m` runs it."""

from dataclasses import dataclass
from pathlib import Path

from repro.builds.build import Build
from repro.check.tracing import LAUNCHER, Trace, read_trace, tracer
from repro.errors import UsageError
from repro.execution.outcome import Outcome
from repro.execution.scratch import Limits, Scratch


@dataclass(frozen=True)
class Watched:
    """One run under the tracer."""

    build: Build
    outcome: Outcome
    trace: Trace
    interrupted: bool = False


@dataclass(frozen=True)
class Program:
    source: str
    path: Path
    args: tuple[str, ...] = ()

    @classmethod
    def of_module(cls, name: str, args: tuple[str, ...] = ()) -> "Program":
        if not all(part.isidentifier() for part in name.split(".")):
            raise UsageError(f'-m takes the name of a module, such as pytest, and not "{name}"')
        # This is what `python -m` calls, so a module that cannot be run gets Python's own words.
        source = f"__import__('runpy')._run_module_as_main({name!r})\n"
        return cls(source, Path.cwd() / LAUNCHER, args)

    def watch(
        self,
        scratch: Scratch,
        build: Build,
        *,
        measure: bool = False,
        remedy: str = "",
        sites: tuple[str, ...] = (),
        limits: Limits | None = None,
    ) -> Watched:
        """Run it under the tracer, in a private copy of the user's files."""
        instruments = (tracer(measure=measure, remedy=remedy, sites=sites),)
        outcome = scratch.run(
            self.source, build, args=self.args, strict=False, limits=limits, instruments=instruments
        )
        return Watched(build, outcome, read_trace(outcome, build.release))
