"""Running a user's script, and mutations of it, in scratch copies of the user's folders."""

import contextlib
import json
import os
import queue
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from repro.execution.build import Build
from repro.execution.outcome import Outcome
from repro.execution.runner import Runner
from repro.execution.script import DEFAULT_TIMEOUT, Script

STOPPED = "StoppedByHookrepro"
# A deadlock would otherwise cost the whole default timeout, on every release.
DEFAULT_SLEEP_LIMIT = 10.0
# How many folders above the current one and the script's are shown, for paths like ../data.
LEVELS_UP = 2

_GUARD = (Path(__file__).parent / "inside" / "guard.py").read_text(encoding="utf-8")
_PROBES = (Path(__file__).parent / "inside" / "probes.py").read_text(encoding="utf-8")

Notes = dict[int, list[dict[str, Any]]]


@dataclass(frozen=True)
class Limits:
    timeout: float = DEFAULT_TIMEOUT
    sleep: float = DEFAULT_SLEEP_LIMIT

    @classmethod
    def of(cls, timeout: float | None) -> "Limits":
        """A timeout that the user chose holds for sleep too."""
        return cls() if timeout is None else cls(timeout, timeout)


class Bench:
    """Each run starts from the user's files as they are, whatever earlier runs wrote."""

    def __init__(
        self, path: Path, limits: Limits, *, fresh: bool = False, runner: Runner | None = None
    ) -> None:
        self.path, self.limits, self.fresh = path.parent.resolve() / path.name, limits, fresh
        self.runner, self._owns_runner = runner or Runner(), runner is None
        self._cwd = Path.cwd()
        self._root = Path(tempfile.mkdtemp(prefix="hookrepro-")).resolve()
        self._idle: queue.SimpleQueue[_Scratch] = queue.SimpleQueue()

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        if self._owns_runner:
            self.runner.close()
        shutil.rmtree(self._root, ignore_errors=True)

    def run(
        self,
        source: str,
        build: Build,
        *,
        args: tuple[str, ...] = (),
        strict: bool = True,
        fresh: bool = False,
        limits: Limits | None = None,
        notes: Notes | None = None,
    ) -> Outcome:
        """Only the user's own text may run without `strict`. Probes report into `notes`."""
        limits = limits or self.limits
        try:
            scratch = self._idle.get_nowait()
        except queue.Empty:
            scratch = _Scratch(Path(tempfile.mkdtemp(dir=self._root)), self._cwd, self.path)
        scratch.shown(self.path).write_text(source, encoding="utf-8")
        prelude = f"{_GUARD}\ninstall({str(scratch.folder)!r}, {strict})"
        if notes is not None:
            probes = f"{_PROBES}\ninstall({str(scratch.notes)!r})"
            prelude += f"\nexec({probes!r}, {{}})"
        script = Script(
            source,
            scratch.shown(self.path),
            args,
            scratch.shown(self._cwd),
            prelude,
            limits.sleep,
            quit_on_error=True,
        )
        outcome = self.runner.run(script, build, fresh=fresh or self.fresh, timeout=limits.timeout)
        if notes is not None:
            notes.update(scratch.take_notes())
        if scratch.is_untouched():
            self._idle.put(scratch)
        else:
            shutil.rmtree(scratch.folder, ignore_errors=True)
        return _as_if_at_home(outcome, str(scratch.mirror))


class _Scratch:
    """Real folders down to the current one and the script's, and links to all that they hold."""

    def __init__(self, folder: Path, cwd: Path, script: Path) -> None:
        self.folder, self.mirror, self.notes = folder, folder / "files", folder / "notes"
        (folder / "tmp").mkdir()
        shown = {
            up for base in (cwd, script.parent) for up in [base, *base.parents][: LEVELS_UP + 1]
        }
        for real in shown:
            self.shown(real).mkdir(parents=True, exist_ok=True)
        self.shown(script).touch()
        for real in shown:
            with contextlib.suppress(PermissionError):
                for name in os.listdir(real):
                    with contextlib.suppress(FileExistsError):
                        os.symlink(real / name, self.shown(real) / name)
        self._folders = [parent for parent, _, _ in os.walk(self.mirror)] + [str(folder / "tmp")]
        for each in self._folders:
            os.utime(each, (0, 0))

    def shown(self, path: Path) -> Path:
        return self.mirror / path.relative_to(path.anchor)

    def is_untouched(self) -> bool:
        """Any write adds or swaps an entry, which moves its folder's time."""
        try:
            return all(os.stat(each).st_mtime == 0 for each in self._folders)
        except OSError:
            return False

    def take_notes(self) -> Notes:
        notes: Notes = defaultdict(list)
        with contextlib.suppress(OSError):
            for line in self.notes.read_bytes().splitlines():
                with contextlib.suppress(ValueError):  # cut short by a crash
                    probe, seen = json.loads(line)
                    notes[probe].append(seen)
            self.notes.unlink()
        return notes


def _as_if_at_home(outcome: Outcome, mirror: str) -> Outcome:
    frames = (frame for frame in outcome.frames if frame.file != "<prelude>")
    return replace(
        outcome,
        frames=tuple(replace(frame, file=frame.file.removeprefix(mirror)) for frame in frames),
        traceback=outcome.traceback.replace(mirror, ""),
        output=outcome.output.replace(mirror, ""),
    )
