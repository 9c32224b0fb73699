"""Makes `pytest --python PATH` work in a project that uses repro.pytest_plugin.

pytest picks its root folder before it loads any plugin. It takes PATH for a test path, and so looks
for the configuration beside the interpreter. `--python=PATH` has no such fault, and no hook runs
early enough to mend the choice, so pytest is started again with that spelling.

This is the only module that pytest loads by itself. Anywhere else it does nothing.
"""

import os
import sys
from pathlib import Path


def pytest_addoption() -> None:
    if "--python" in sys.argv[:-1] and _is_pytest(Path(sys.argv[0])) and _opted_in(Path.cwd()):
        words, joined = iter(sys.orig_argv[1:]), []
        for word in words:
            joined.append(f"--python={next(words, '')}" if word == "--python" else word)
        os.execv(sys.executable, [sys.executable, *joined])


def _is_pytest(program: Path) -> bool:
    return program.name in ("pytest", "py.test") or program.parts[-2:] == ("pytest", "__main__.py")


def _opted_in(start: Path) -> bool:
    conftests = (folder / "conftest.py" for folder in (start, *start.parents))
    return any(os.path.isfile(c) and b"repro.pytest_plugin" in c.read_bytes() for c in conftests)
