"""Behaviour that is the same on a child process and on a server."""

import asyncio
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import TOKEN

from skillroute import SkillrouteError, connect, load_skills

EXPECTED_SKILLS = {
    "review this contract for risks": "contract-review",
    "what is the weather forecast for tomorrow": "weather",
}
CONTRACT, WEATHER = EXPECTED_SKILLS


def get_names(results):
    return [result.skill_name for result in results]


@pytest.fixture(params=["child", "server"])
def router(request, serve):
    with load_skills("~/skills/") if request.param == "child" else connect(serve()[1], token=TOKEN) as router:
        yield router


def test_conversation_context(router):
    conversation = {"turn": 1, "reply": "Want me to review this contract for risky clauses?"}
    assert get_names(router.route("yes please", {"conversation": conversation})) == ["contract-review"]
    assert router.route("yes please") == []


def test_results_equal_the_command_line(router, skills):
    results = router.route(CONTRACT, {"file_types": [".pdf"]}, top=3)
    flags = ["--format=json", "--top=3", "-s", skills, '--context-json={"file_types": [".pdf"]}']
    printed = json.loads(subprocess.check_output([sys.executable, "-m", "skillroute", "route", *flags, CONTRACT]))
    assert get_names(results) == ["contract-review"]
    assert results[0].score == results[0].total_score == printed["results"][0]["score"]
    assert results[0].context_score == 1
    assert [result.raw for result in results.ranked] == printed["ranked"]
    assert results.snapshot == printed["snapshot"]
    assert router.route("thanks, that is all") == []


def test_project(router):
    results = router.route(WEATHER, project="legal")
    assert (results, get_names(results.excluded)) == ([], ["weather"])
    assert [s.skill_name for s in router.skills(project="legal") if s.state == "visible"] == ["contract-review"]
    assert len(router.skills()) == 12


def test_special_characters_stay_in_one_request(router):
    for extra in ["\n{}\r\n", " \u2028 合同 🙂", " \udcff", " \x00", " " * 300_000]:
        assert get_names(router.route(CONTRACT + extra)) == ["contract-review"]
        assert get_names(router.route(WEATHER)) == ["weather"]


def test_invalid_requests_raise_and_router_recovers(router):
    for query, options, message in [("", {}, "empty"), ("a" * 2**21, {}, "1 MiB"), ("a", {"project": "legl"}, "legal")]:
        with pytest.raises(SkillrouteError, match=message):
            router.route(query, **options)
    assert [get_names(results) for results in router.route_many(EXPECTED_SKILLS)] == [["contract-review"], ["weather"]]


def test_concurrent_threads_and_tasks(router):
    queries = [CONTRACT, WEATHER] * 100
    with ThreadPoolExecutor(8) as pool:
        assert [get_names(results) for results in pool.map(router.route, queries)] == [
            [EXPECTED_SKILLS[q]] for q in queries
        ]

    async def route_concurrently():
        return await asyncio.gather(*map(router.aroute, queries))

    assert [get_names(results) for results in asyncio.run(route_concurrently())] == [
        [EXPECTED_SKILLS[q]] for q in queries
    ]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_does_not_share_the_parents_stream(router):
    router.route(CONTRACT)
    if (pid := os.fork()) == 0:
        status = 1
        try:
            status = int(any(get_names(router.route(WEATHER)) != ["weather"] for _ in range(200)))
        finally:
            os._exit(status)
    assert all(get_names(router.route(CONTRACT)) == ["contract-review"] for _ in range(200))
    assert os.waitpid(pid, 0)[1] == 0


def test_feedback(router):
    jargon = "zorblat the quuxly vrenko"
    assert router.route(jargon) == []
    router.feedback(jargon, "meeting-notes")
    deadline = time.monotonic() + 30
    while get_names(router.route(jargon)) != ["meeting-notes"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    router.feedback("what is a contract, in law?", None)
    with pytest.raises(SkillrouteError, match="weather"):
        router.feedback(jargon, "wether")


def test_server_token_pin_and_restart(serve, monkeypatch):
    process, url = serve()
    with pytest.raises(SkillrouteError) as raised:
        connect(url).route(CONTRACT)
    assert raised.value.code == "unauthorized"

    monkeypatch.setenv("SKILLROUTE_TOKEN", TOKEN)
    router = load_skills(url)
    assert get_names(router.route(WEATHER, snapshot=router.route(CONTRACT).snapshot)) == ["weather"]
    with pytest.raises(SkillrouteError) as raised:
        router.route(WEATHER, snapshot="0123456789ab")
    assert raised.value.code == "snapshot_gone"
    assert len(router.route_many([WEATHER] * 1001)) == 1001

    process.terminate()
    process.wait()
    serve(url.rpartition(":")[2])
    assert get_names(router.route(WEATHER)) == ["weather"]


def test_many_long_requests_fit_the_servers_limit(router):
    assert [get_names(results) for results in router.route_many([WEATHER + " " * 900_000] * 10)] == [["weather"]] * 10
    assert router.route_many([]) == []


@pytest.mark.parametrize("url", ["localhost:8900", "http://127.0.0.1:port", "http://[::1", "http://a:b@127.0.0.1"])
def test_invalid_url(url):
    with pytest.raises(SkillrouteError, match="expected a URL"):
        connect(url)


def test_token_of_two_lines():
    with pytest.raises(SkillrouteError, match="one line"):
        connect("http://127.0.0.1", token="first\nsecond")
