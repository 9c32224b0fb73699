"""`hookrepro fuzz` from end to end."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import click
import pytest
from simulator.simulating import DEVICE, RELEASE, with_simulated_device

from repro.builds.targets import Target
from repro.catalogue.loading import load_file
from repro.commands.fuzz import command
from repro.errors import UsageError
from repro.fuzz.campaign import Campaign
from repro.reporting.fuzz_folder import FuzzFolder

FUZZ = [sys.executable, "-m", "repro", "fuzz", "--jobs", "1", "--json", "--seed", "0"]


def fuzz(folder, *args):
    done = subprocess.run([*FUZZ, "-o", folder, *args], capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize(
    "args", ["--seconds 0", "--seconds nan", "--programs 0", "--seed x", "--device tpu"]
)
def test_bad_options_are_refused(args):
    with pytest.raises((UsageError, click.ClickException)):
        command.main(args.split(), standalone_mode=False)


def test_a_damaged_record_is_named_and_kept(tmp_path):
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "finding.json").write_text('{"known": null}')
    with pytest.raises(UsageError, match=r"one/finding\.json is not a finding's record"):
        list(FuzzFolder(tmp_path, None, 0).causes())
    assert (tmp_path / "one" / "finding.json").exists()


@pytest.mark.slow
def test_known_causes_are_listed_on_request_and_only_once(tmp_path):
    args = "--torch", "1.5.0", "--programs", "150"
    _, quiet = fuzz(tmp_path, *args)
    assert quiet["programs"] == 150
    assert quiet["known"] and not any(finding["known"] for finding in quiet["findings"])

    status, listed = fuzz(tmp_path, *args, "--all")
    assert status == 1
    ids = [finding["known"] for finding in listed["findings"]]
    assert len(ids) == len(set(ids)) >= 2
    assert set(ids) <= set(listed["known"])
    with Target("1.5.0").open(print) as build:
        for finding in listed["findings"]:
            assert subprocess.run([build.python, finding["script"]], capture_output=True).returncode

    before = sorted(tmp_path.rglob("*"))
    status, again = fuzz(tmp_path, *args, "--all")
    assert (status, again["findings"], sorted(tmp_path.rglob("*"))) == (0, [], before)


@pytest.mark.slow
def test_a_new_cause_gets_a_scenario_and_a_draft_and_is_not_found_twice(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("repro.fuzz.campaign.known_on", lambda *_: [])
    args = [*FUZZ[4:], "--torch", "1.5.0", "--programs", "150", "-o", str(tmp_path)]
    assert command.main(args, standalone_mode=False) == 1
    first = json.loads(capsys.readouterr().out)["findings"][0]
    folder = (tmp_path / first["script"]).parent
    assert (first["known"], first["torch"]) == (None, "1.5.0")
    assert (folder / "repro.py").read_text() in (folder / "issue.md").read_text()
    assert load_file(folder / "scenario.py")[1].claims
    run = [*FUZZ[:3], "run", folder / "scenario.py", "--torch", "1.5.0"]
    assert subprocess.run(run, capture_output=True).returncode == 0

    assert command.main(args, standalone_mode=False) == 0
    assert json.loads(capsys.readouterr().out)["repeats"]


@pytest.mark.slow
def test_ctrl_c_keeps_the_findings(tmp_path):
    args = ["--torch", "1.5.0", "--seconds", "600", "--all", "-o", tmp_path]
    with subprocess.Popen([*FUZZ, *args], stdout=subprocess.PIPE, text=True) as process:
        while len(list(tmp_path.glob("*/finding.json"))) < 2 and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGTERM)  # as Ctrl-C, which a background job would ignore
        findings = json.loads(process.communicate(timeout=60)[0])["findings"]
    assert process.returncode == 130
    assert findings and all((tmp_path / finding["script"]).exists() for finding in findings)


def test_a_machine_without_a_driver_downloads_nothing_for_its_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr("repro.execution.devices.has_gpu_driver", lambda: False)
    monkeypatch.setattr("repro.builds.targets.why_no_wheel", lambda release: None)
    monkeypatch.setattr(Target, "at_hand", False)
    monkeypatch.setattr(Target, "open", lambda *_: pytest.fail("it was installed"))
    args = ["--torch", "2.16.0", "--device", "cuda", "-o", str(tmp_path)]
    with pytest.raises(UsageError, match="no usable CUDA device: it has no driver"):
        command.main(args, standalone_mode=False)


@pytest.mark.slow
def test_a_missing_gpu_is_an_error_and_not_a_clean_run(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    args = ["--torch", "1.5.0", "--device", "cuda", "-o", tmp_path]
    done = subprocess.run([*FUZZ, *args], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no usable CUDA device" in done.stderr


@pytest.mark.slow
def test_the_command_searches_on_the_simulated_device(tmp_path, monkeypatch, capsys):
    with Target(RELEASE).open(print) as build:
        monkeypatch.setenv("PYTHONPATH", str(with_simulated_device(build).extras))
        args = [*FUZZ[4:], "--torch", RELEASE, "--programs", "60", "--all", "-o", str(tmp_path)]
        with command.make_context("fuzz", [*args, "--device", "cuda"]) as context:
            context.params["device"] = DEVICE  # no user may choose it
            capsys.readouterr()
            assert command.invoke(context) == 1
        report = json.loads(capsys.readouterr().out)
        assert (report["device"], report["programs"], report["left_out"]) == (DEVICE, 60, [])
        assert report["invalid"] <= 6
        assert all(each["known"] and each["device"] == DEVICE for each in report["findings"])
        script = Path(report["findings"][0]["script"])
        assert f'"{DEVICE}"' in script.read_text()
        assert subprocess.run([build.python, script], capture_output=True).returncode


@pytest.mark.slow
def test_a_build_that_cannot_use_the_device_is_left_out(tmp_path, monkeypatch, capsys):
    def why_absent(device, build, runner):
        return "it has no kernels" if build.release == "1.6.0" else None

    searched = []
    monkeypatch.setattr("repro.execution.devices.why_absent", why_absent)
    monkeypatch.setattr(
        Campaign,
        "search",
        lambda _, *remotes: searched.append([r and r.build.release for r in remotes]),
    )
    args = [*FUZZ[4:], "--torch", "1.5.0,1.6.0,2.3.1", "-o", str(tmp_path)]
    assert command.main(args, standalone_mode=False) == 0
    assert searched == [["1.5.0", None], ["2.3.1", "1.5.0"]]
    (left_out,) = json.loads(capsys.readouterr().out)["left_out"]
    assert (left_out["torch"], left_out["reason"]) == ("1.6.0", "it has no kernels")


@pytest.mark.slow
def test_two_jobs_try_the_same_programs_as_one(tmp_path):
    args = "--torch", "1.5.0", "--programs", "300"
    (_, one), (_, two) = (fuzz(tmp_path / jobs, *args, "--jobs", jobs) for jobs in "12")
    assert one["known"]
    assert (two["programs"], two["known"]) == (300, one["known"])


@pytest.mark.slow
def test_a_terminal_shows_the_count_growing_and_ctrl_c_ends_the_run(tmp_path):
    args = ["--torch", "1.5.0", "--seconds", "600", "-o", str(tmp_path)]
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [*FUZZ, *args],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "100"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    shown = b""
    with process, open(screen, "rb", buffering=0) as output:
        while len(counts := set(re.findall(rb"s left: ([\d,]+) programs", shown))) < 3:
            shown += output.read(4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # Linux ends a terminal's output so
            while text := output.read(4096):
                shown += text
        report = json.load(process.stdout)
    assert process.returncode == 130
    assert report["programs"] >= max(int(count.replace(b",", b"")) for count in counts)
    assert b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l"), "the cursor is left hidden"
