"""Reading a user's script."""

from importlib.util import decode_source
from pathlib import Path

from repro.errors import UsageError


def read_script(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except (OSError, ValueError, SyntaxError) as error:
        raise UsageError(f"cannot read {path}: {error}") from error
