import subprocess
import sys
import textwrap

import pytest

from repro.catalogue.loading import Catalogue


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return write


@pytest.fixture
def make_scenario(write, tmp_path):
    """Writes own/demo/one.py from its fields and its code, and parses it."""

    def make(fields="", code="def scenario():\n    pass\n"):
        write("own/demo/one.py", f'"""It works.\n\n{fields}\n"""\n\n{textwrap.dedent(code)}')
        return Catalogue(tmp_path / "own").get("demo/one")

    return make


@pytest.fixture
def cli(tmp_path):
    def cli(*args, **options):
        command = [sys.executable, "-m", "repro", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)

    return cli
