"""Training data for the subject network: labelled requests and their candidate pools."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from train.analysis import Analyzer
from train.data import FOLDS, Data, Row, Suite, get_owner
from train.sessions import assign_author_folds

REGISTRY = "registry"
FORMS = ("whole", "tool", "header", "brief")  # a skill as it is, as an MCP tool would be, with no body, and with a short one

# How much each category of request counts in training. The last two are guesses at "none", and noisy.
WEIGHTS = {
    "case": 1.0,
    "indirect": 0.4,
    "plain": 0.4,
    "unrelated": 0.8,
    "few": 0.15,
    "tools": 0.2,
    "registry": 0.5,
    "small-talk": 2.0,
    "everyday": 0.6,
    "coding": 2.0,
    "ordinary": 3.0,
    "tiny": 1.0,
    "removed": 0.05,
    "foreign": 0.06,
}


@dataclass
class Request:
    text: str
    category: str
    suite: str
    fold: int
    expect: set[int] = field(default_factory=set)
    reject: set[int] | None = None  # None: everything not expected is wrong
    only: list[int] | None = None
    hidden: list[int] = field(default_factory=list)
    weight: float = 1.0


@dataclass
class Job:
    skills: list[Row]
    requests: list[Request]
    form: str = "whole"


@dataclass
class CandidatePools:
    requests: list[Request]
    indexes: np.ndarray  # request by rank in the pool; -1 where empty
    features: np.ndarray

    def build_mask(self, sets: list[set[int]]) -> np.ndarray:
        return np.array([[skill_index in chosen for skill_index in row] for row, chosen in zip(self.indexes.tolist(), sets, strict=True)])


def read_requests(name: str) -> list[str]:
    lines = (Path(__file__).parent / "requests" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [request for line in lines if not line.startswith("#") for request in line.split(" | ")]


def read_labelled_requests(name: str) -> list[tuple[str, str]]:
    """Each request of a file whose lines start with a skill's name, with that name."""
    lines = (Path(__file__).parent / "requests" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    named = [line.split(": ", 1) for line in lines if not line.startswith("#")]
    return [(request, skill) for skill, requests in named for request in requests.split(" | ")]


def sample_off_topic(data: Data, suite: str, fold: int, count: int, rng: random.Random) -> list[Request]:
    """Return count requests of each out-of-scope category. MetaTool's prompts are excluded, as its tools are an evaluation set."""
    ordinary = [row["query"] for row in data.ordinary[fold::FOLDS] if "MetaTool" not in row["source"]]
    categories = {
        "small-talk": read_requests("small-talk"),
        "everyday": read_requests("everyday"),
        "coding": read_requests("coding"),
        "ordinary": ordinary,
    }
    return [Request(text, category, suite, fold) for category, texts in categories.items() for text in rng.choices(texts, k=count)]


def build_library_jobs(data: Data, library: Suite, neighbours: list[Suite], fold: int, rng: random.Random) -> list[Job]:
    """neighbours are other authors' libraries of the same fold."""
    skill_index = {skill["name"]: i for i, skill in enumerate(library.skills)}
    skill_indexes = range(len(library.skills))
    weight = min(1.0, (120 / len(library.cases)) ** 0.7)  # figures are means over libraries
    requests, as_tools = sample_off_topic(data, library.name, fold, 60, rng), sample_off_topic(data, library.name, fold, 12, rng)
    for case in library.cases:
        expect = {skill_index[name] for name in case["expect"]}
        reject = None if expect or case["none"] else {skill_index[name] for name in case["reject"]}
        requests.append(Request(case["query"], "case", library.name, fold, expect, reject, weight=weight))
        if expect and rng.random() < weight / 2:
            few = sorted(expect | set(rng.sample(skill_indexes, min(len(skill_indexes), rng.randint(0, 6)))))
            requests.append(Request(case["query"], "few", library.name, fold, expect, only=few))
            requests.append(Request(case["query"], "removed", library.name, fold, hidden=sorted(expect)))
            as_tools.append(Request(case["query"], "tools", library.name, fold, expect))
    foreign = [Request(rng.choice(rng.choice(neighbours).cases)["query"], "foreign", library.name, fold) for _ in range(60)]
    for request in foreign[:24] + requests[:240:5]:
        request.only = sorted(rng.sample(skill_indexes, min(len(skill_indexes), rng.randint(1, 6))))
    return [Job(library.skills, requests + foreign), *(Job(library.skills, as_tools[i::3], form) for i, form in enumerate(FORMS[1:]))]


def assign_registry_folds(data: Data) -> list[int]:
    """Return each case's fold: that of its skill's author, or by skill index for an author without one."""
    folds = assign_author_folds(data)
    by_name = {skill["name"]: folds.get(get_owner(skill), i % FOLDS) for i, skill in enumerate(data.registry.skills)}
    return [by_name[case["expect"][0]] for case in data.registry.cases]


def build_registry_job(data: Data, rng: random.Random) -> Job:
    skills = data.registry.skills
    skill_index = {skill["name"]: i for i, skill in enumerate(skills)}
    requests = [request for fold in range(FOLDS) for request in sample_off_topic(data, REGISTRY, fold, 100, rng)]
    for case, fold in zip(data.registry.cases, assign_registry_folds(data), strict=True):
        expect = {skill_index[name] for name in case["expect"]}
        requests.append(Request(case["query"], "registry", REGISTRY, fold, expect))
    # Libraries of a few hundred skills from many authors are what most users have.
    for request in rng.sample(requests, len(requests) // 2):
        only = sorted(request.expect | set(rng.sample(range(len(skills)), rng.choice([50, 200, 800]))))
        requests.append(Request(request.text, "few" if request.expect else request.category, "mixed", request.fold, request.expect, only=only))
    for text, name in read_labelled_requests("plain"):
        for size in (10, 40, 150, 500):
            others, fold = set(rng.sample(range(len(skills)), size)), skill_index[name] % FOLDS
            requests.append(Request(text, "plain", "plain", fold, {skill_index[name]}, only=sorted(others | {skill_index[name]})))
        others = set(rng.sample(range(len(skills)), rng.choice([5, 10, 20]))) - {skill_index[name]}
        requests.append(Request(text, "unrelated", "plain", fold, only=sorted(others)))
    return Job(skills, requests)


def list_indirect_skills(data: Data) -> list[Row]:
    by_name = {skill["name"]: skill for skill in data.registry.skills}
    return [by_name[name] for name in dict.fromkeys(name for _, name in read_labelled_requests("indirect"))]


def build_indirect_jobs(data: Data, fold_libraries: list[Suite], fold: int, rng: random.Random) -> list[Job]:
    """Return small libraries of unrelated skills, where only embeddings can match and "none" is a reliable label."""
    skills = list_indirect_skills(data)
    skill_index = {skill["name"]: i for i, skill in enumerate(skills)}
    own = [(text, skill_index[name]) for text, name in read_labelled_requests("indirect") if skill_index[name] % FOLDS == fold]
    jobs = []
    for form in FORMS:
        requests = [Request(text, "small-talk", "indirect", fold) for text in rng.sample(read_requests("small-talk"), 120)]
        requests += [Request(text, "indirect", "indirect", fold, {expected_index}) for text, expected_index in own * (3 if form == "whole" else 1)]
        for request in requests:
            request.only = sorted(request.expect | set(rng.sample(range(len(skills)), rng.choice([1, 3, 8, 15, 30, 60, 100]))))
        unrelated = own + [(rng.choice(rng.choice(fold_libraries).cases)["query"], -1) for _ in range(120)]
        unrelated += [(text, -1) for text in rng.sample(read_requests("coding"), 80)]
        for text, expected_index in unrelated:
            only = sorted(set(rng.sample(range(len(skills)), rng.choice([2, 3, 5, 8, 12]))) - {expected_index})
            requests.append(Request(text, "unrelated", "indirect", fold, only=only[: rng.choice([1, 12, 12, 12])]))
        jobs.append(Job(skills, requests, form))
    return jobs


def build_tiny_jobs(data: Data, fold_libraries: list[Suite], fold: int, rng: random.Random) -> list[Job]:
    """Requests against one to five unrelated skills, as a short project list gives. Having no competitor is no reason to match."""
    skills = list_indirect_skills(data)
    own = [
        (text, name)
        for index, (text, name) in enumerate(read_labelled_requests("indirect") + read_labelled_requests("plain"))
        if index % FOLDS == fold
    ]
    jobs = []
    for form in FORMS:
        requests = []
        for text, name in own + [(rng.choice(rng.choice(fold_libraries).cases)["query"], "") for _ in range(150)]:
            only = [index for index in rng.sample(range(len(skills)), rng.randint(1, 5)) if skills[index]["name"] != name]
            requests += [Request(text, "tiny", "tiny", fold, only=sorted(only))] * bool(only)
        jobs.append(Job(skills, requests, form))
    return jobs


def build_subject_jobs(data: Data, seed: int) -> list[Job]:
    folds, rng = assign_author_folds(data), random.Random(seed)
    jobs = [build_registry_job(data, rng)]
    for fold in range(FOLDS):
        fold_libraries = [library for library in data.libraries if folds[library.owner] == fold]
        for library in fold_libraries:
            jobs += build_library_jobs(data, library, [other for other in fold_libraries if other.owner != library.owner], fold, rng)
        jobs += build_indirect_jobs(data, fold_libraries, fold, rng) + build_tiny_jobs(data, fold_libraries, fold, rng)
    return jobs


def parse_pools(output: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return the skill indexes and the features that `analyze subject-features` or `analyze turn-features` wrote."""
    numbers = np.frombuffer(output, "<f4")
    rows = numbers[2:].reshape(-1, int(numbers[0]), int(numbers[1]) + 1)
    return rows[:, :, 0].astype(int), rows[:, :, 1:]


def extract_features(analyzer: Analyzer, jobs: list[Job]) -> CandidatePools:
    """Run the jobs through the product's retrieval and features."""
    payloads = (
        {
            "Skills": [{"Name": skill["name"], "Text": skill["text"]} for skill in job.skills],
            "Form": job.form,
            "Requests": [{"Text": r.text, "Only": r.only, "Hidden": r.hidden} for r in job.requests],
        }
        for job in jobs
    )
    return CandidatePools([request for job in jobs for request in job.requests], *parse_pools(analyzer.run(["subject-features"], payloads)))
