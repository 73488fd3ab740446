"""Out-of-fold figures, from real binaries built with each fold's weights."""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from train.data import FOLDS, Data, Row, Suite
from train.subject_jobs import read_requests

REPOSITORY = Path(__file__).resolve().parent.parent
MODEL = REPOSITORY / "internal" / "search" / "model"
MIN_CASES = 5  # a suite with fewer requests of a kind has no figure for it


@dataclass
class Outcome:
    suite: str
    case: Row
    results: list[str]
    ranked: list[tuple[str, float]]


def build(binary: Path, weights: dict[str, Path]) -> Path:
    """Build the product with other files in place of some of its weights, given by model name."""
    overlay = binary.with_suffix(".json")
    overlay.write_text(json.dumps({"Replace": {str(MODEL / f"{model}.bin"): str(path) for model, path in weights.items()}}))
    subprocess.run(["go", "build", "-overlay", overlay, "-o", binary, "./cmd/skillroute"], cwd=REPOSITORY, check=True)
    return binary


def write_skills(suite: Suite, work_directory: Path) -> Path:
    directory = work_directory / "skills" / suite.name
    for skill in suite.skills:
        path = directory / skill["name"] / "SKILL.md"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(skill["text"].encode("utf-8", "replace"))
    return directory


def route(binary: Path, skills: Path, cases: list[Row], home: Path | None = None, context: Row | None = None) -> list[Outcome]:
    """Ask as a user with default settings would. A shared home keeps a large index between calls."""
    requests = "".join(json.dumps({"query": case["query"], "context": context}) + "\n" for case in cases).encode()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty_directory:
        command: list[str | Path] = [binary, "route", "--skills-dir", skills, "--batch", "--top", "5"]
        environment = {"HOME": str(home or empty_directory), "PATH": os.environ["PATH"]}
        output = subprocess.run(command, input=requests, stdout=subprocess.PIPE, cwd=empty_directory, env=environment, check=True).stdout
    outcomes = []
    for case, line in zip(cases, output.split(b"\n")[:-1], strict=True):
        results, ranked = ([(Path(r["path"]).parent.name, r["score"]) for r in json.loads(line)[key]] for key in ("results", "ranked"))
        outcomes.append(Outcome(skills.name, case, [name for name, _ in results], ranked))
    return outcomes


def replay(scorer: Path, binary: Path, suite: Path, *flags: str) -> dict[str, float]:
    """Replay one suite's sessions through the hook, with the data set's own scorer."""
    output = subprocess.run([sys.executable, scorer, suite, "--bin", binary, *flags], stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def sample_off_topic(data: Data, suite: str, fold: int) -> list[Row]:
    """Requests that need no skill, and that this fold's network has not seen."""
    ordinary = random.Random(suite).sample(data.ordinary[fold::FOLDS], 60)
    categories = {"chatter": data.out_of_scope_queries, "ordinary": [row["query"] for row in ordinary], "routine": read_requests("examples-routine")}
    return [{"query": text, "off": category} for category, texts in categories.items() for text in texts]


def format_metrics(outcomes: list[Outcome]) -> str:
    """Each figure is a mean over suites."""
    seen: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for o in outcomes:
        names, measured = [name for name, _ in o.ranked], {}
        if expect := set(o.case.get("expect", [])):
            measured = {
                "top1": bool(expect & set(names[:1])),
                "top5": bool(expect & set(names)),
                "found": bool(expect & set(o.results)),
                "shown": len(o.results),
            }
        if o.case.get("reject") or o.case.get("none"):
            measured["near_miss"] = bool(o.results if o.case["none"] else set(o.case["reject"]) & set(o.results))
        if "off" in o.case:
            measured[o.case["off"]] = bool(o.results)
        for name, value in measured.items():
            seen[name][o.suite].append(value)
    means = {name: [mean(values) for values in suites.values() if len(values) >= MIN_CASES] for name, suites in seen.items()}
    order = ("top1", "top5", "found", "shown", "near_miss", "chatter", "ordinary", "routine")
    return "  ".join(f"{name} {mean(means[name]):.3f}" for name in order if means.get(name))
