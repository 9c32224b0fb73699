"""The torch releases that we know, and the ways of naming them."""

import re
from collections.abc import Collection, Iterable, Sequence

from packaging.version import Version

from repro.errors import UsageError

LAST_PATCHES = (
    *("1.4.0", "1.5.1", "1.6.0", "1.7.1", "1.8.1", "1.9.1", "1.10.2", "1.11.0", "1.12.1"),
    *("1.13.1", "2.0.1", "2.1.2", "2.2.2", "2.3.1", "2.4.1", "2.5.1", "2.6.0", "2.7.1", "2.8.0"),
    *("2.9.1", "2.10.0", "2.11.0", "2.12.1", "2.13.0", "2.14.1", "2.15.0", "2.16.0"),
)
# Earlier patches that hold a bug of their own, or that a report names.
EXTRA_PATCHES = ("1.5.0", "2.0.0")
ALL = tuple(sorted((*LAST_PATCHES, *EXTRA_PATCHES), key=Version))
LATEST = ALL[-1]

_DOTTED = re.compile(
    r"(?:torch[-=]*|v)?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?(?:\.post\d+)?(?:\+\S+)?"
)
_TOX_STYLE = re.compile(r"torch(\d)(\d{1,2})()")


def release_of(version: str) -> str:
    """The release behind torch.__version__: 2.1.2+cu121 is 2.1.2. A nightly stays a nightly."""
    parsed = Version(version)
    return parsed.public if parsed.is_prerelease else parsed.base_version


def is_known(release: str) -> bool:
    version = Version(release)
    return not version.is_prerelease and any(
        last.release[:2] == version.release[:2] and version <= last
        for last in map(Version, LAST_PATCHES)
    )


def parse_release(text: str) -> str:
    """One release, as 2.1.2. A minor newer than any we know stays a minor, as 2.17."""
    word = text.strip().lower()
    if word == "latest":
        return LATEST
    match = _DOTTED.fullmatch(word) or _TOX_STYLE.fullmatch(word)
    if not match:
        raise UsageError(f'"{text}" is not a torch release; write one like 2.1, 2.1.2 or latest')
    minor = f"{int(match[1])}.{int(match[2])}"
    if Version(minor) < Version(ALL[0]):
        raise UsageError(f"torch {text} is too old; the oldest that hookrepro runs is {ALL[0]}")
    last = next((r for r in LAST_PATCHES if r.startswith(minor + ".")), None)
    if last is None and Version(minor) < Version(LATEST):
        raise UsageError(f"torch {text} does not exist; `hookrepro builds list` names the releases")
    return f"{minor}.{int(match[3])}" if match[3] else last or minor


def parse_spec(spec: str) -> list[str]:
    """The releases of a list such as `1.5.0,2.0..2.8,latest`, oldest first."""
    found: set[str] = set()
    for word in filter(None, map(str.strip, spec.split(","))):
        if word.lower() == "all":
            found.update(ALL)
        elif ".." in word:
            first, _, last = word.partition("..")
            low, high = parse_release(first or ALL[0]), parse_release(last or LATEST)
            if Version(low) > Version(high):
                raise UsageError(f"the range {word} runs backwards; write {last}..{first}")
            inside = (r for r in LAST_PATCHES if Version(low) <= Version(r) <= Version(high))
            found.update((low, *inside, high))
        else:
            found.add(parse_release(word))
    if not found:
        raise UsageError("--torch names no release; write one like 2.1, 2.1.2 or latest")
    return in_order(found)


def in_order(releases: Iterable[str]) -> list[str]:
    return sorted(releases, key=Version)


def as_ranges(chosen: Collection[str], among: Sequence[str]) -> str:
    """`chosen` as text, with neighbours in `among` merged: `1.5.0, 2.1.2..2.3.1`."""
    runs: list[list[str]] = []
    for before, release in zip((None, *among), among, strict=False):
        if release in chosen:
            if before not in chosen:
                runs.append([])
            runs[-1].append(release)
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]}..{run[-1]}" for run in runs)
