import io
import subprocess
import sys

import pytest

from repro.catalogue import loading

TRACEBACK = """\
Traceback (most recent call last):
  File "/home/me/train.py", line 81, in <module>
    loss.backward()
RuntimeError: the hook got 17 inputs where it has room for 5 at 0x7f3a2c001d40
"""


def test_recorded_holds_only_measured_cells(ask):
    listed = ask("list --json").by_name
    assert listed["gap"]["recorded"] == {"cpu": {"2.1.2": "passed", "2.3.1": "passed"}}
    assert listed["c_gradient"]["recorded"]["cpu"]["2.3.1"] == "failed"  # its worst variant
    assert listed["fixed"]["title"] == "The fixed case behaves."
    assert listed["fixed"]["links"] == ["https://example.org/3", "https://example.org/4"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--api register_full_backward_hook", ["a_error", "reworded"]),
        ("--kind limit --kind Changed", ["on_purpose", "reworded"]),
        ("--kind contract --api register_hook", ["gap"]),
        ("--fails-on 2.1", ["fixed", "on_purpose", "other_symptom", "reworded"]),
        ("--fails-on torch22 --api register_hook", ["b_crash"]),
        ("behaves CRASH", ["b_crash"]),
        ("wrong gradient --kind bug", ["c_gradient"]),
        ("SIGSEGV", ["b_crash"]),
        ("'going away'", ["warns"]),
        ("example.org/4", ["fixed"]),
        ("'Output 3 of MyOwnBackward is a view and is being modified inplace.'", ["reworded"]),
        ("'RuntimeError: CUDA is out of memory and is giving up'", []),
        ("'.*'", []),
    ],
)
def test_filters_and_search(ask, options, expected):
    assert ask(f"list --json {options}").names == expected


def test_a_pasted_traceback_finds_its_scenario_despite_other_numbers(ask, monkeypatch):
    assert ask("list --json", TRACEBACK).names == ["a_error"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TRACEBACK.encode() + b"\xff")))
    assert ask("list --json -").names == ["a_error"]


def test_fails_on_says_what_it_cannot_know(ask):
    assert ask("list --fails-on 2.2").err == "Not measured on 2.2.2: 1 scenario.\n"
    assert "no record of torch 2.4.1" in ask("list --fails-on 2.4", status=2).err


def test_the_table_gives_failing_releases_as_ranges(ask):
    rows = {line.split()[0]: " ".join(line.split()) for line in ask("list").out.split("\n") if line}
    assert rows["demo/b_crash"] == "demo/b_crash bug 2.2.2..2.3.1 The b_crash case behaves."
    assert "none (1 not measured)" in rows["demo/gap"]


def test_a_range_does_not_span_a_release_with_no_record(ask, demo):
    (demo.results / "2.2.2-cpu.json").unlink()
    assert " 2.1.2, 2.3.1 " in ask("list reworded").out
    assert " 2.1.2, 2.3.1 " in ask("show demo/gap").out


def test_show_gives_explanation_ranges_workaround_and_code(ask):
    text = " ".join(ask("show demo/c_gradient").out.split())
    for part in (
        "Why c_gradient matters.",
        "Issue: https://example.org/2",
        "Workaround: clone it first.",
        "[leaf=yes] 2.1.2..2.3.1 passed",
        "[leaf=no] 2.1.2..2.2.2 passed 2.3.1 bug AssertionError: gradient is 4, expected 2",
        "def scenario(device, leaf): x.register_hook(f)",
        "hookrepro export 'demo/c_gradient.py[leaf=no]'",
    ):
        assert part in text
    assert "leaf=yes]" not in ask("show demo/c_gradient[leaf=no]").out
    assert "2.2.2 not measured" in " ".join(ask("show demo/gap").out.split())


def test_show_suggests_the_nearest_id(ask):
    assert 'did you mean "demo/b_crash"?' in ask("show demo/b_crush", status=2).err


def test_a_second_look_parses_nothing_until_a_file_changes(ask, demo, monkeypatch):
    first = ask("list --json").data
    parsed, parse = [], loading.parse_scenario
    monkeypatch.setattr(loading, "parse_scenario", lambda *a: parsed.append(a[0]) or parse(*a))
    assert (ask("list --json").data, parsed) == (first, [])
    path = demo.folder / "gap.py"
    path.write_text(path.read_text().replace("behaves", "BEHAVES"))
    assert ask("list --json").by_name["gap"]["title"] == "The gap case BEHAVES."
    path.unlink()
    assert "gap" not in ask("list --json").names


def test_an_edited_fixture_makes_its_scenarios_not_measured(ask, demo):
    (demo.folder / "fixtures").mkdir()
    fixture = demo.folder / "fixtures" / "model.py"
    fixture.write_text("def model():\n    return 1\n")
    (demo.folder / "new.py").write_text('"""It works."""\ndef scenario(model):\n    pass\n')
    demo.record("new", "2.1.2", "passed")
    assert ask("list --json").by_name["new"]["recorded"] == {"cpu": {"2.1.2": "passed"}}
    fixture.write_text("def model():\n    return 2\n")
    assert ask("list --json").by_name["new"]["recorded"] == {}


def test_a_damaged_or_unwritable_cache_changes_nothing(ask, tmp_path, monkeypatch):
    expected = ask("list --json").data
    (stored,) = (tmp_path / "cache" / "parsed").iterdir()
    stored.write_bytes(stored.read_bytes()[:500])
    assert ask("list --json").data == expected
    monkeypatch.setenv("HOOKREPRO_CACHE", str(stored / "below a file"))
    assert ask("list --json").data == expected


def test_a_look_up_loads_nothing_heavy(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOKREPRO_CACHE", str(tmp_path / "cache"))
    code = f"""
import sys
from repro.cli import hookrepro
for words in (["list"], ["show", "demo/gap"], ["diff", "2.1", "2.3"]):
    hookrepro.main([*words, "--scenarios", {str(demo.folder)!r}], standalone_mode=False)
print(sorted({{"torch", "rich", "jinja2", "psutil", "uv", "socket"}} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"
