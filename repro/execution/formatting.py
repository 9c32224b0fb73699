"""Formatting Python source with ruff."""

import subprocess

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped,unused-ignore]

LINE_LENGTH = 100


def formatted(source: str) -> str:
    """In ruff's default style and for Python 3.8, whatever project the user is in."""
    options = ["--isolated", "--no-cache", "--line-length", str(LINE_LENGTH)]
    done = subprocess.run(
        [find_ruff_bin(), "format", *options, "--target-version", "py38", "-"],
        input=source,
        capture_output=True,
        encoding="utf-8",
        start_new_session=True,  # Ctrl-C must not cut short the saving of a result
    )
    return done.stdout if done.returncode == 0 else source
