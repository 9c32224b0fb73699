"""A script: the one thing that ever runs."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_TIMEOUT = 120.0
DEVICES = ("cpu", "cuda")


@dataclass(frozen=True)
class Script:
    source: str
    path: Path | None = None
    """What the script sees as __file__; its folder is importable. The file itself is not read.
    Without one, the source is written to a scratch folder."""
    args: tuple[str, ...] = ()
    cwd: Path | None = None
    """Without one, a scratch folder that is deleted afterwards."""
    prelude: str = ""
    """Code to run first, in the same process and a namespace of its own."""
    sleep_limit: float | None = None
    """Seconds of unbroken sleep that count as a hang, where that is less than the timeout."""
    quit_on_error: bool = False
    """In a fresh run, skip the interpreter's slow shutdown once an exception has settled things."""
