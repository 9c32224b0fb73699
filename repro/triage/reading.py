"""Reading a script as people have it: saved on Windows, pasted from a page, or in a notebook.

Text that is already valid Python is never altered. Line numbers are kept, except in a notebook.
"""

import ast
import codecs
import io
import json
import re
import tokenize
import warnings
from pathlib import Path

from repro.errors import UsageError

MAX_SCRIPT = 1_000_000
MAX_NOTEBOOK = 20_000_000  # most of a notebook is its pictures

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_ODD_SPACES = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0x1A, 0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF], ""),
}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_CURLY_QUOTES = {0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}
_PYTHON_FENCES = ("python", "python3", "py", "py3", "pycon", "ipython", "ipython3")
_PROMPT = re.compile(r"\s*(?:>>>|In \[\d*\]:)(?: |$)")
_CONTINUATION = re.compile(r"\s*\.\.\.+:?(?: |$)")
_MAGIC = re.compile(r"(\s*)(?:(?:[\w, ]+=\s*)?[%!]|\?|[\w.]+\?{1,2}\s*$|pip3? install )")
_TIMED = re.compile(r"(\s*(?:[\w, ]+=\s*)?)%(?:time|timeit|prun)\s+(?:-[nr]\s*\d+\s+|-\w\s+)*(.+)")
_ENV = re.compile(r"(\s*)%(?:set_)?env\s+(\w+)[= ]\s*(.*)")
_EXPORTED_MAGIC = re.compile(r"^(\s*)get_ipython\(\)\.(?:run_line_magic|system)\(.*\)$", re.M)
_PYTHON_CELLS = ("time", "timeit", "capture", "prun", "python", "python3")


def read_script(path: Path) -> str:
    """The Python in a file. Other syntax errors than indentation are left for a build to judge,
    since its Python may be newer than ours."""
    text = _decode(_read(path), path).replace("\r\n", "\n").replace("\r", "\n")
    try:
        if path.suffix.lower() == ".ipynb" or re.match(r'\s*\{\s*"(cells|metadata|nbf)', text):
            code = _from_notebook(text, path)
        elif path.suffix.lower() in (".md", ".markdown") or (
            syntax_error(text) and re.search(r"^\W*(```|~~~)", text, re.M)
        ):
            code = _from_markdown(text, path)
        else:
            code = _repair(text)
        if len(code) > MAX_SCRIPT:
            raise _too_large(path, MAX_SCRIPT)
        error = syntax_error(code)
    except (RecursionError, MemoryError):
        raise UsageError(f"{path} is nested too deeply for Python to read") from None
    if isinstance(error, IndentationError):
        raise UsageError(f"{path}:{error.lineno}: {_about_indentation(code, error)}")
    if not any(line.strip() and line.lstrip()[0] != "#" for line in code.split("\n")):
        raise UsageError(f"{path} holds no code")
    return code


def parse(text: str) -> ast.Module:
    """ast.parse, without warnings about somebody else's code."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def syntax_error(text: str) -> SyntaxError | None:
    try:
        parse(text)
    except SyntaxError as error:
        return error
    except ValueError as error:
        return SyntaxError(str(error))
    return None


def _read(path: Path) -> bytes:
    limit = MAX_NOTEBOOK if path.suffix.lower() == ".ipynb" else MAX_SCRIPT
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise UsageError(f"no such file: {path}") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise _too_large(path, limit)
    return data


def _too_large(path: Path, limit: int) -> UsageError:
    return UsageError(
        f"{path} is too large: the size limit is {limit // 10**6} MB; keep data in its own file"
    )


def _decode(data: bytes, path: Path) -> str:
    encodings = [name for bom, name in _BOMS if data.startswith(bom)][:1]
    if not encodings and data.count(0) > len(data) / 4:
        encodings = ["utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"]
    if not encodings:
        try:
            encodings = [tokenize.detect_encoding(io.BytesIO(data).readline)[0], "cp1252"]
        except SyntaxError:
            encodings = ["utf-8", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding).rstrip("\0")
        except (UnicodeError, LookupError):
            continue
        if "\0" not in text:
            return text
    raise UsageError(f"{path} is not text; give a Python script, a Markdown file or a notebook")


def _repair(text: str) -> str:
    """Undo what pasting does, a step at a time, and stop as soon as it is Python."""
    text = _EXPORTED_MAGIC.sub(r"\1pass", text)
    for step in (_plain_spaces, _without_prompts, _dedented, _without_magics, _plain_quotes):
        if not syntax_error(text):
            break
        text = step(text)
    return text


def _plain_spaces(text: str) -> str:
    return _COLOUR_CODE.sub("", text).translate(_ODD_SPACES)


def _plain_quotes(text: str) -> str:
    plain = text.translate(_CURLY_QUOTES)
    return text if syntax_error(plain) else plain


def _without_prompts(text: str) -> str:
    """What was typed in a session. What it printed becomes blank lines."""
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if _PROMPT.match(line)), None)
    if first is None or re.search(r"\"\"\"|'''", "".join(lines[:first])):  # in a docstring
        return text
    typed, typing = [], False
    for line in lines:
        prompt = _PROMPT.match(line) or (_CONTINUATION.match(line) if typing else None)
        typing = prompt is not None
        typed.append(line[prompt.end() :] if prompt else "")
    return "\n".join(typed)


def _dedented(text: str) -> str:
    lines = text.split("\n")
    code = [line for line in lines if line.strip() and line.lstrip()[0] != "#"]
    # A selection often starts at the first word, so that the first line alone has no margin.
    for position, line in enumerate(code[:2]):
        if margin := line[: len(line) - len(line.lstrip())]:
            moved = "\n".join(each.removeprefix(margin) for each in lines)
            if position == 0 or not syntax_error(moved):
                return moved
    return text


def _without_magics(text: str) -> str:
    """Only a line that Python stops at is a magic: `% size` may continue an expression."""
    lines = text.split("\n")
    for _ in range(200):
        error = syntax_error("\n".join(lines))
        if error is None or not error.lineno or error.lineno > len(lines):
            break
        at = error.lineno - 1
        if timed := _TIMED.fullmatch(lines[at]):
            lines[at] = timed[1] + timed[2]
        elif env := _ENV.fullmatch(lines[at]):
            lines[at] = f"{env[1]}import os; os.environ[{env[2]!r}] = {env[3].strip()!r}"
        elif magic := _MAGIC.match(lines[at]):
            end = at
            while lines[end].endswith("\\") and end + 1 < len(lines):
                end += 1
            lines[at : end + 1] = [f"{magic[1]}pass" if magic[1] else "", *[""] * (end - at)]
        else:
            break
    return "\n".join(lines)


def _from_markdown(text: str, path: Path) -> str:
    """The Python blocks, in order. Blocks with no language count when none is marked Python."""
    from markdown_it import MarkdownIt

    marked, unmarked = [], []
    # With HTML on, a fence directly below <details> would be taken for part of the HTML.
    for token in MarkdownIt("commonmark", {"html": False}).parse(_plain_spaces(text)):
        if token.type in ("fence", "code_block") and token.map:
            language = next(iter(re.findall(r"\w+", token.info.lower())), "")
            block = (token.map[0] + (token.type == "fence"), _repair(token.content))
            if language in _PYTHON_FENCES and not block[1].lstrip().startswith("Traceback ("):
                marked.append(block)
            elif not language:
                unmarked.append(block)
    if not marked:  # the others hold output, which may happen to parse
        scripts = [b for b in unmarked if re.search(r"^(import|from) \w", b[1], re.M)]
        marked = scripts or [block for block in unmarked if not syntax_error(block[1])]
    if not marked:
        if not syntax_error(plain := _repair(text)):
            return plain
        raise UsageError(f"{path} has no block of Python; put the script between ```python and ```")
    lines: list[str] = []
    for start, code in marked:
        lines += [""] * (start - len(lines)) + code.removesuffix("\n").split("\n")
    return "\n".join(lines) + "\n"


def _from_notebook(text: str, path: Path) -> str:
    try:
        cells = [
            "".join(cell["source"]).replace("\r\n", "\n")
            for cell in json.loads(text)["cells"]
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is not a Jupyter notebook of format 4") from None
    if sum(map(len, cells)) > MAX_SCRIPT:
        raise _too_large(path, MAX_SCRIPT)
    parts = []
    for cell in cells:
        if magic := re.match(r"\s*%%(\w+).*\n?", cell):
            cell = cell[magic.end() :] if magic[1] in _PYTHON_CELLS else ""
        parts.append(_repair(cell).rstrip())
    code = "\n\n".join(filter(None, parts)) + "\n"
    # IPython provides display() without an import.
    if re.search(r"(?<![\w.])display\(", code) and "__future__" not in code:
        return f"display = print\n{code}"
    return code


def _about_indentation(code: str, error: IndentationError) -> str:
    if isinstance(error, TabError):
        return "the indentation mixes tabs and spaces; use one of them"
    if not re.search(r"^[ \t]+\S", code, re.M):
        return (
            "the script has lost its indentation, as happens in a paste outside a code block; "
            "copy it again from its source"
        )
    return f"the indentation is lost or uneven here ({error.msg})"
