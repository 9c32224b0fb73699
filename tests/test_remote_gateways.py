"""The scenarios over pytest-xdist's remote gateways: two execnet socket servers on loopback."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent


@pytest.fixture
def ports(tmp_path_factory):
    # A socket server runs whatever it is sent, so it listens on loopback only.
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
    folders = [tmp_path_factory.mktemp("server") for _ in range(2)]  # xdist copies pytest there
    servers = [subprocess.Popen(command, cwd=f, stdout=subprocess.PIPE, text=True) for f in folders]
    try:
        yield [re.search(r"'127.0.0.1', (\d+)", each.stdout.readline())[1] for each in servers]
    finally:
        for server in servers:
            server.kill()
            server.communicate()


def test_two_socket_servers_share_the_scenarios(ports, build, catalogue):
    command = [sys.executable, "-m", "pytest", "-v", "--dist", "load"]
    # xdist refuses a path on the command line unless it copies that folder, which is deprecated.
    tests = f"env:PYTEST_ADDOPTS={shlex.quote(str(ROOT / 'tests' / 'test_scenarios.py'))}"
    command += [f"--tx=socket=127.0.0.1:{port}//{tests}" for port in ports]
    command += ["-m", "clipping", "--device", "cpu", f"--python={build.python}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr

    ran = re.findall(r"^\[(gw\d)\] .*(?:PASSED|XFAIL|SKIPPED) (\S+)", done.stdout, re.M)
    assert {gateway for gateway, _ in ran} == {"gw0", "gw1"}
    assert len({test for _, test in ran}) == len(ran) == len(catalogue.select("clipping"))
