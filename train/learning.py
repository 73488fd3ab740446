"""Measure online learning: give feedback on a seeded half of a suite's labelled requests, score the other half.

    python train/learning.py --bin ./skillroute --chatter CHATTER.txt SUITE...

A suite is a directory with cases.jsonl.xz and either skills.jsonl.xz, trained with `feedback`, or
tools.jsonl.xz, trained with real `draft` and `call`. Each run has an empty home directory.
"""

import argparse
import json
import lzma
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any

Row = dict[str, Any]
Metrics = dict[str, float]
MIN_CASES = 10  # A suite with fewer labelled requests is left out.
ERROR_RATES = {"taught": 0.0, "taught, 1 in 10 wrong": 0.1}


def read_rows(path: Path) -> list[Row]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def encode_json_lines(rows: list[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def split_cases(suite: Path, seed: int) -> tuple[list[Row], list[Row]]:
    labelled = [case for case in read_rows(suite / "cases.jsonl.xz") if case.get("expect")]
    random.Random(f"{seed}{suite.name}").shuffle(labelled)
    return labelled[: len(labelled) // 2], labelled[len(labelled) // 2 :]


def build_feedback(cases: list[Row], names: list[str], error_rate: float) -> list[tuple[str, str]]:
    rng = random.Random(1)
    training_cases = []
    for case in cases:
        others = [name for name in names if name not in case["expect"]]
        wrong = others and rng.random() < error_rate
        training_cases.append((case["query"], rng.choice(others) if wrong else case["expect"][0]))
    return training_cases


def run_binary(binary: str, home: Path, *args: str, rows: list[Row]) -> str:
    command = [binary, *args, "--skills-dir", str(home.parent / "skills")]
    completed = subprocess.run(command, check=False, input=encode_json_lines(rows), capture_output=True, encoding="utf-8", env={"HOME": str(home)})
    return completed.stdout if completed.returncode == 0 else sys.exit(completed.stderr)


def score_skills(binary: str, home: Path, cases: list[Row], out_of_scope_queries: list[str]) -> Metrics:
    rows = [{"query": query} for query in [case["query"] for case in cases] + out_of_scope_queries]
    responses = [json.loads(line) for line in run_binary(binary, home, "route", "--batch", "--top", "1", rows=rows).splitlines()]

    def compute_hit_rate(field: str) -> float:
        found = [[Path(entry["path"]).parent.name for entry in response[field]] for response in responses]
        return mean(bool(set(case["expect"]) & set(names)) for case, names in zip(cases, found, strict=False))

    false_positive_rate = mean(bool(response["results"]) for response in responses[len(cases) :])
    return {"top1 errors": 1 - compute_hit_rate("ranked"), "found": compute_hit_rate("results"), "chatter": false_positive_rate}


def measure_skills(binary: str, suite: Path, scratch: Path, seed: int, out_of_scope_queries: list[str]) -> dict[str, Metrics]:
    names = []
    for skill in read_rows(suite / "skills.jsonl.xz"):
        names.append(skill["name"])
        (scratch / "skills" / skill["name"]).mkdir(parents=True, exist_ok=True)
        (scratch / "skills" / skill["name"] / "SKILL.md").write_bytes(skill["text"].encode("utf-8", "replace"))
    training_cases, test_cases = split_cases(suite, seed)
    metrics = {"untaught": score_skills(binary, scratch / "untaught", test_cases, out_of_scope_queries)}
    for title, error_rate in ERROR_RATES.items():
        rows = [{"query": query, "skill": name} for query, name in build_feedback(training_cases, names, error_rate)]
        run_binary(binary, scratch / title, "feedback", "--batch", rows=rows)
        metrics[title] = score_skills(binary, scratch / title, test_cases, out_of_scope_queries)
    return metrics


def serve_tools(suite: Path) -> None:
    """An MCP server whose tools all succeed."""
    initialize_result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "t", "version": "1"}}
    results = {"initialize": initialize_result, "tools/list": {"tools": read_rows(suite / "tools.jsonl.xz")}, "tools/call": {"content": []}}
    for request in map(json.loads, sys.stdin):
        known = request["method"] in results
        reply = {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": "unknown"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


class Session:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def send_request(self, method: str, params: Row) -> Any:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self.process.stdin, flush=True)
        return next(reply for reply in map(json.loads, self.process.stdout or []) if "id" in reply)["result"]

    def search_tools(self, query: str) -> Any:
        return json.loads(self.send_request("tools/call", {"name": "draft", "arguments": {"need": query}})["content"][0]["text"])


@contextmanager
def open_session(binary: str, home: Path) -> Iterator[Session]:
    command = [binary, "mcp", "--mode", "five", "--servers", str(home.parent / "servers.json")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", cwd=home.parent, env={"HOME": str(home)}) as process:
        client = Session(process)
        client.send_request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}})
        yield client


def measure_tools(binary: str, suite: Path, scratch: Path, seed: int, out_of_scope_queries: list[str]) -> dict[str, Metrics]:
    tools = read_rows(suite / "tools.jsonl.xz")
    server = {"command": sys.executable, "args": [str(Path(__file__).resolve()), "--serve", str(suite.resolve())]}
    (scratch / "servers.json").write_text(json.dumps({"mcpServers": {tools[0]["server"]: server}}))
    training_cases, test_cases = split_cases(suite, seed)
    with open_session(binary, scratch / "ids") as client:
        search_results = [result for tool in tools for result in client.search_tools(f"{tool['name']} {tool['description']}")["starters"]]
    ids = {f"{result['server']}__{result['name']}": result["id"] for result in search_results}
    metrics = {}
    for title, error_rate in {"untaught": None, **ERROR_RATES}.items():
        if error_rate is not None:
            with open_session(binary, scratch / title) as client:
                for query, name in build_feedback(training_cases, sorted(ids), error_rate):
                    call = {"tool": ids[name], "args": {}, "draft_id": client.search_tools(query)["draft_id"]}
                    client.send_request("tools/call", {"name": "call", "arguments": call})
        with open_session(binary, scratch / title) as client:
            result_ids = [[result["id"] for result in client.search_tools(case["query"])["starters"]] for case in test_cases]
            hits = [
                [ids[name] in draft[:n] for n in (1, 5)] for case, draft in zip(test_cases, result_ids, strict=True) for name in case["expect"][:1]
            ]
            false_positive_rate = mean(bool(client.search_tools(line)["starters"]) for line in out_of_scope_queries)
        metrics[title] = {
            "top1 errors": 1 - mean(hit[0] for hit in hits),
            "found": mean(hit[1] for hit in hits),
            "chatter": false_positive_rate,
        }
    return metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("skillroute"))
    parser.add_argument("--chatter", type=Path, help="lines that need no skill")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve_tools(args.suites[0])
    out_of_scope_queries = args.chatter.read_text("utf-8").splitlines() if args.chatter else ["thanks, that is all"]
    results = []
    for suite in args.suites:
        if sum(map(len, split_cases(suite, args.seed))) >= MIN_CASES:
            measure = measure_tools if (suite / "tools.jsonl.xz").exists() else measure_skills
            with tempfile.TemporaryDirectory() as scratch:
                results.append(measure(str(args.bin.resolve()), suite, Path(scratch), args.seed, out_of_scope_queries))
    print(f"Means over {len(results)} suites:")
    for title, metrics in results[0].items():
        print(f"{title:24}", *(f"{name} {mean(result[title][name] for result in results):.3f}  " for name in metrics))


if __name__ == "__main__":
    main()
