"""Turning what a worker reports into an Outcome."""

import json
import re
import signal
from dataclasses import dataclass
from typing import Any

from repro.execution.outcome import Frame, Outcome, Signature, Status, normalise

UNSUPPORTED_EXIT = 77
# 1.7 warns of a missing driver in every backward pass, which says nothing about the script.
_ABOUT_THE_MACHINE = "UserWarning: CUDA initialization:"
_OUR_FRAME = r'File ".*/inside/(child|worker)\.py"'
_DUMPED_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')


@dataclass(frozen=True)
class Ending:
    """The worker's last word on a script."""

    exit: int
    """Negative for a signal."""
    path: str = ""
    output: str = ""
    report: str = ""


@dataclass(frozen=True)
class Stop:
    """Why the watchdog ended a script."""

    status: Status
    signature: Signature


def read_outcome(ending: Ending, stop: Stop | None, seconds: float) -> Outcome:
    warnings, error, dump = _split_report(ending.report)
    if stop is None and ending.exit < 0:
        stop = Stop("crashed", Signature(_signal_name(-ending.exit)))
    status: Status
    if error:  # the first failure is the outcome, whatever followed it
        status, signature = "failed", Signature(error["type"], normalise(error["message"]))
    elif stop:
        status, signature = stop.status, stop.signature
    elif ending.exit == UNSUPPORTED_EXIT:
        said = normalise(ending.output.strip().rpartition("\n")[2])
        status, signature = (
            "unsupported",
            Signature("unsupported", said.removeprefix("unsupported: ")),
        )
    elif ending.exit:
        status, signature = "failed", Signature(f"exit {ending.exit}")
    else:
        return Outcome("passed", warnings=warnings, output=ending.output, seconds=seconds)
    frames = [Frame(*frame) for frame in error["frames"]] if error else _dumped_frames(dump)
    return Outcome(
        status,
        signature,
        warnings=warnings,
        traceback=error["traceback"] if error else dump,
        frames=tuple(frames),
        line=next((f.line for f in reversed(frames) if f.file == ending.path), None),
        output=ending.output,
        at_exit=str(stop.signature) if error and stop else "",
        seconds=seconds,
    )


def _split_report(report: str) -> tuple[tuple[str, ...], dict[str, Any], str]:
    """JSON lines are the child's; the rest is faulthandler's dump of the stacks."""
    warnings, error, dump = set(), {}, []
    for line in report.split("\n"):
        try:
            event = json.loads(line) if line.startswith('{"') else {}
        except ValueError:  # cut short by the child's death
            continue
        if "warning" in event and _ABOUT_THE_MACHINE not in event["warning"]:
            warnings.add(normalise(event["warning"]))
        elif "error" in event:
            error = event["error"]
        elif not (event or line.startswith("Extension modules:") or re.search(_OUR_FRAME, line)):
            dump.append(line)
    return tuple(sorted(warnings)), error, "\n".join(dump).strip()


def _dumped_frames(dump: str) -> list[Frame]:
    # The main thread is dumped last, and each stack innermost first.
    return [Frame(m[1], int(m[2]), m[3]) for m in _DUMPED_FRAME.finditer(dump)][::-1]


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
