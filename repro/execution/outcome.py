"""What became of a script."""

import re
from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "crashed", "hung", "timeout", "unsupported"]
FAILURES: tuple[Status, ...] = ("failed", "crashed", "hung", "timeout")
MAX_MESSAGE = 600

_APPENDED_STACK = re.compile(
    r"(\n(Exception raised from |frame #0: |Set TORCH(DYNAMO|_LOGS)|\nAt:\n|from user code:)"
    r"| Traceback of forward call that caused the error:).*",
    re.S,
)
_FOLDERS = re.compile(r"(?<![\w:/.)\]])(?:\.\.?)?(?:/[\w.+@-]+)+/(?=[\w.-])")
_ADDRESS = re.compile(r"\b0x[0-9a-f]{6,}\b")
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?")
_NATIVE_PLACE = re.compile(r" ?\((?:\S+|Triggered internally) at +[\w./-]+:\d+\.?\)")
_SOURCE_LINE = re.compile(r'(?<=\.cpp"):\d+|(?<=\.cpp):\d+')


def normalise(message: str) -> str:
    """A message on one line, without what differs between two runs or two machines."""
    text = _FOLDERS.sub("", _APPENDED_STACK.sub("", message[:10_000]))
    text = _SOURCE_LINE.sub("", _NATIVE_PLACE.sub("", _ADDRESS.sub("0x...", text)))
    printable = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(printable.split())[:MAX_MESSAGE]


@dataclass(frozen=True)
class Signature:
    """A failure's identity."""

    kind: str
    """An exception's type, a signal's name, `exit 3`, `hang`, `timeout` or `out of memory`."""
    message: str = ""

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}" if self.message else self.kind

    @classmethod
    def parse(cls, text: str) -> "Signature":
        kind, _, message = text.partition(": ")
        return cls(kind, message)

    @property
    def shape(self) -> tuple[str, str]:
        """Equal for two failures that differ only in their numbers."""
        return self.kind, _NUMBER.sub("#", self.message)[:200]


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str


@dataclass(frozen=True)
class Outcome:
    status: Status
    signature: Signature | None = None
    """None when it passed. When unsupported, its message says what is absent."""
    warnings: tuple[str, ...] = ()
    traceback: str = ""
    frames: tuple[Frame, ...] = ()
    """Outermost first; for a crash or a hang, where it stood."""
    line: int | None = None
    """The innermost line of the script itself."""
    output: str = ""
    """The last 64 kB of stdout and stderr together."""
    at_exit: str = ""
    """A crash or hang that followed the exception, while the interpreter shut down."""
    seconds: float = 0.0

    @property
    def failed(self) -> bool:
        return self.status in FAILURES

    def same_as(self, other: "Outcome") -> bool:
        """Whether both pass, or fail in the same way."""
        if self.failed and self.signature and other.signature:
            return self.status == other.status and self.signature.shape == other.signature.shape
        return self.status == other.status

    def __str__(self) -> str:
        if self.status == "unsupported" and self.signature and self.signature.message:
            return str(self.signature)
        return f"{self.status}: {self.signature}" if self.failed else self.status
