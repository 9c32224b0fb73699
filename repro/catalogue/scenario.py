"""A scenario, and its cases: one for each variant and device."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from repro.catalogue.apis import apis_in
from repro.catalogue.claims import Claim
from repro.catalogue.needs import Need
from repro.catalogue.source import Source

DTYPES = ("float32", "float64")
EFFECTS = ("wrong gradient", "wrong result", "hook skipped", "leak", "warning", "other")


@dataclass(frozen=True)
class Link:
    kind: str
    """Issue, Fix, Related or Docs."""
    url: str


@dataclass(frozen=True, eq=False)
class Scenario:
    id: str
    title: str
    explanation: str
    references: tuple[Link, ...]
    unreported: bool
    """It says `Issue: none found`."""
    claims: tuple[Claim, ...]
    effect: str
    needs: tuple[Need, ...]
    variants: Mapping[str, tuple[str, ...]]
    """With `dtype`, when it takes one."""
    devices: tuple[str, ...]
    workaround: str
    declared_apis: tuple[str, ...]
    source: Source
    fixtures: Mapping[str, Source]
    """Those that it needs, directly or not, each after its own."""

    @property
    def topic(self) -> str:
        return self.id.partition("/")[0]

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def links(self) -> list[str]:
        return [link.url for link in self.references]

    @property
    def kinds(self) -> tuple[str, ...]:
        """Of its claims. With none, it is a contract."""
        return tuple(dict.fromkeys(claim.kind for claim in self.claims)) or ("Contract",)

    @property
    def has_workaround_code(self) -> bool:
        return self.source.function("workaround") is not None

    @cached_property
    def apis(self) -> frozenset[str]:
        """The hook APIs that it exercises. Those that only its workaround calls do not count."""
        nodes = [
            block.node
            for source in (self.source, *self.fixtures.values())
            for block in source.blocks
            if "workaround" not in block.defines
        ]
        return apis_in(nodes) | frozenset(self.declared_apis)

    def cases(self, device: str = "cpu") -> list["Case"]:
        """Empty for a device that the behaviour does not exist on."""
        if device not in self.devices:
            return []
        return [
            Case(self, tuple(zip(self.variants, values, strict=True)), device)
            for values in itertools.product(*self.variants.values())
        ]


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    values: tuple[tuple[str, str], ...]
    device: str

    @property
    def variant(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values)

    @property
    def key(self) -> str:
        """Its name in records and on the command line: `topic/name[hook=node]`."""
        return f"{self.scenario.id}[{self.variant}]" if self.values else self.scenario.id

    @property
    def settings(self) -> dict[str, str]:
        return {**dict(self.values), "device": self.device}

    @property
    def needs(self) -> list[Need]:
        return [need for need in self.scenario.needs if need.condition.holds(self.settings)]

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in self.scenario.claims if claim.condition.holds(self.settings)]

    def claims_on(self, release: str) -> list[Claim]:
        return [claim for claim in self.claims if claim.covers(release)]
