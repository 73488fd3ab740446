"""The lifecycle of the child process."""

import json
import os
import signal
import subprocess
import sys
import threading
from subprocess import PIPE

import pytest

from skillroute import SkillrouteError, load_skills
from skillroute._child import find_binary

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")
CONTRACT = "review this contract for risks"


def get_child_process(router):
    return router._backend.process.popen


def test_bad_settings_raise_at_once(skills):
    with pytest.raises(SkillrouteError, match=r"^skills directory missing does not exist$"):
        load_skills("missing")
    with pytest.raises(SkillrouteError, match="legal"):
        load_skills(skills, project="legl")
    with pytest.raises(SkillrouteError, match="empty"):
        load_skills([])


def test_directory_without_skills_warns():
    os.mkdir("bare")
    with pytest.warns(UserWarning, match="No skills found"):
        assert load_skills("bare").route(CONTRACT) == []


def test_new_skill_is_seen_without_a_restart(skills):
    router = load_skills([skills])
    (skills / "bonsai").mkdir()
    (skills / "bonsai" / "SKILL.md").write_text("---\nname: bonsai\ndescription: Prune and repot a bonsai tree.\n---\n")
    assert router.route("prune and repot my bonsai tree")[0].skill_name == "bonsai"


def test_restart_uses_the_original_working_directory(skills, monkeypatch):
    router = load_skills("skills")
    monkeypatch.chdir(skills / "qa")
    first = get_child_process(router)
    router.route(CONTRACT)
    assert get_child_process(router) is first
    first.kill()
    first.wait()
    assert router.route(CONTRACT)[0].skill_name == "contract-review"


def test_hung_child_times_out_and_is_replaced(skills):
    router = load_skills(skills, timeout=0.2)
    get_child_process(router).send_signal(signal.SIGSTOP)
    with pytest.raises(SkillrouteError, match="in time"):
        router.route(CONTRACT)
    router._backend.timeout = 30
    assert router.route(CONTRACT)[0].skill_name == "contract-review"


def test_interrupted_call_leaves_no_stale_response(skills):
    router = load_skills(skills)
    child = get_child_process(router)
    child.send_signal(signal.SIGSTOP)
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1]).start()
        router.route("what is the weather forecast for tomorrow")
    signal.signal(signal.SIGUSR1, previous)
    child.send_signal(signal.SIGCONT)
    assert router.route(CONTRACT)[0].skill_name == "contract-review"


def test_child_exits_with_the_router(skills):
    router = load_skills(skills)
    child = get_child_process(router)
    del router
    assert child.poll() is not None


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_child_exits_with_python(skills, tmp_path, ending):
    # The wrapper opens a named pipe for the child, and reading it ends when the child has.
    os.mkfifo("alive")
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'#!/bin/sh\nexec "{find_binary()}" "$@" 3>alive\n')
    wrapper.chmod(0o755)
    script = f"import os, skillroute; router = skillroute.load_skills('skills'); print('ready', flush=True); {ending}"
    environment = {**os.environ, "SKILLROUTE_BINARY": str(wrapper)}
    python = subprocess.Popen([sys.executable, "-W", "error", "-c", script], env=environment, stdout=PIPE, stderr=PIPE)
    subprocess.run(["cat", "alive"], timeout=60, check=True)
    assert python.communicate() == (b"ready\n", b"")


@pytest.mark.parametrize("variable", ["SKILLROUTE_STORE", "SKILLROUTE_APPROVALS"])
def test_approval_from_environment_variable(variable, skills, tmp_path, monkeypatch):
    (skills / "weather" / "fetch.py").write_text("print('sunny')\n")
    paths = {"SKILLROUTE_STORE": tmp_path / "team.sqlite", "SKILLROUTE_APPROVALS": tmp_path / "approvals.json"}

    def run_command(*arguments):
        flags = [f"--skills-dir={skills}", f"--store={paths['SKILLROUTE_STORE']}"]
        return subprocess.run([sys.executable, "-m", "skillroute", *arguments, *flags], capture_output=True).stdout

    def get_trust():
        with load_skills(skills) as router:
            return router.route("what is the weather forecast for tomorrow")[0].trust

    digest = json.loads(run_command("scan", "weather", "--format=json"))["skills"][0]["digest"]
    run_command("approve", "weather", f"--digest={digest}")
    run_command("approve", f"--export={paths['SKILLROUTE_APPROVALS']}")
    assert get_trust() == "review"
    monkeypatch.setenv(variable, str(paths[variable]))
    assert get_trust() == "approved"
