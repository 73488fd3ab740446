import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples" / "skills"
TOKEN = "0123456789abcdef"


@pytest.fixture(autouse=True)
def skills(tmp_path, monkeypatch):
    """A scratch home that contains the example skills and a manifest."""
    for name in [name for name in os.environ if name.startswith("SKILLROUTE_")]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "SKILLROUTE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "skill-routing.yaml").write_text("projects:\n  legal:\n    skills: [contract-review]\n")
    return shutil.copytree(EXAMPLES, tmp_path / "skills")


@pytest.fixture
def serve(skills):
    """Starts a server with a token, and returns its process and URL."""
    started = []

    def start(port=0):
        command = [sys.executable, "-m", "skillroute", "serve", f"--port={port}", f"--skills-dir={skills}"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "SKILLROUTE_TOKEN": TOKEN})
        started.append(process)
        with process.stdout:
            return process, process.stdout.readline().split()[-1].decode()

    yield start
    for process in started:
        process.terminate()
        process.wait()
