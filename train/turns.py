"""Training examples for the turn network, which decides what the hook suggests."""

import random
from dataclasses import dataclass, replace

import numpy as np
import torch

from train import subject_jobs
from train.analysis import Analyzer
from train.data import FOLDS, Data, Row
from train.ranker import Examples, Hyperparameters
from train.sessions import FoldIndex, Pairing, assign_author_folds, load_pairings

# prior_shift is the hook's threshold: it makes a score of 0.5 give just under 4 wrong suggestions per 100 prompts, out of fold.
HYPERPARAMETERS = Hyperparameters(epochs=5, learning_rate=8e-3, decay=0.6, ranking_weight=0.0, min_deviation=0.3, prior_shift=0.62)

KIND_WEIGHTS = {"original": 1.0, "relabelled": 0.4, "merged": 0.2, "tiny": 0.2, "trigger test": 0.15, "large": 0.3}
REDUNDANT_WEIGHT = 0.2  # of an acceptable suggestion that finds no needed skill, against 1 for one that does or a wrong one
LOADED_WEIGHT = 0.2  # of a skill that is already loaded, and so is never suggested
ALLOWED_LOAD_RATE = 0.15  # per turn that only allows a skill
LARGE_LIBRARY_SIZES = (300, 1000, 3000)
TURN_INDEXES = (0, 0, 1, 3, 6)  # for a prompt that is from no session
TAIL_EVENTS = 16  # maxTailEvents in internal/transcript
TINY_LIBRARY_SIZE = 5
CASES_PER_LIBRARY = 100
OFF_TOPIC_PER_CATEGORY = 8


@dataclass
class Job:
    """Turns to describe against one library. The matrices are turn by skill."""

    skills: list[Row]
    turns: list[Row]
    targets: np.ndarray
    weights: np.ndarray
    fold: int
    folds: frozenset[int]


def list_recent_files(history: list[Row]) -> list[str]:
    """Return the files that the hook would find in the transcript's tail, at the last turn of history."""
    events = [event for turn in history for event in (None, *turn["files"], *[None] * bool(turn["reply"]))]
    return [path for path in events[-TAIL_EVENTS:] if path]


def build_session_job(pairing: Pairing, rng: random.Random) -> Job:
    """Follow each session as an agent would that loads a skill when it is first needed, and sometimes one that is only allowed."""
    turns = pairing.suite.turns
    finds_need = np.zeros_like(pairing.expected)
    is_loaded = np.zeros_like(pairing.expected)
    requests = []
    for row, turn in enumerate(turns):
        if row == 0 or turns[row - 1]["session"] != turn["session"]:
            start = row
            loaded: list[int] = []
        files = list_recent_files(turns[start : row + 1])
        requests.append({"Text": turn["query"], "Reply": turn["reply"], "Index": row - start, "Files": files, "Loaded": loaded.copy()})
        is_loaded[row, loaded] = True
        expected = pairing.expected[row]
        if expected.any() and not (expected & pairing.expected[start:row]).any():
            finds_need[start : row + 1] |= expected & pairing.acceptable[start : row + 1]
            loaded.append(int(expected.argmax()))
        elif pairing.acceptable[row].any() and rng.random() < ALLOWED_LOAD_RATE:
            loaded.append(int(rng.choice(np.flatnonzero(pairing.acceptable[row]))))
    weights = np.where(pairing.acceptable & ~finds_need, REDUNDANT_WEIGHT, 1) * np.where(is_loaded, LOADED_WEIGHT, 1)
    return Job(pairing.skills, requests, pairing.acceptable, weights * KIND_WEIGHTS[pairing.kind], pairing.fold, pairing.folds)


def resize_libraries(pairings: list[Pairing], rng: random.Random) -> list[Pairing]:
    """Return each suite with its libraries merged and with a tiny one, so that scores hold at any library size."""
    resized = []
    for original in (pairing for pairing in pairings if pairing.kind == "original"):
        parts = [pairing for pairing in pairings if pairing.suite is original.suite and pairing.folds == original.folds]
        skills = [skill for part in parts for skill in part.skills]
        expected = np.hstack([part.expected for part in parts])
        acceptable = np.hstack([part.acceptable for part in parts])
        resized.append(replace(original, skills=skills, expected=expected, acceptable=acceptable, kind="merged"))
        sample = rng.sample(range(len(skills)), TINY_LIBRARY_SIZE)
        tiny = [skills[index] for index in sample]
        resized.append(replace(original, skills=tiny, expected=expected[:, sample], acceptable=acceptable[:, sample], kind="tiny"))
    return resized


def build_trigger_jobs(data: Data, rng: random.Random) -> list[Job]:
    """Return the libraries' trigger tests as opening prompts and as follow-ups, so that a clear request on any subject counts."""
    author_folds = assign_author_folds(data)
    jobs = []
    for library in data.libraries:
        fold = author_folds[library.owner]
        cases = [case for case in library.cases if case["expect"] or case["none"]]
        cases = rng.sample(cases, min(len(cases), CASES_PER_LIBRARY))
        cases += [
            {"query": request.text, "expect": []} for request in subject_jobs.sample_off_topic(data, library.name, fold, OFF_TOPIC_PER_CATEGORY, rng)
        ]
        names = [skill["name"] for skill in library.skills]
        targets = np.array([np.isin(names, case["expect"]) for case in cases])
        turns = [{"Text": case["query"], "Index": rng.choice(TURN_INDEXES)} for case in cases]
        jobs.append(Job(library.skills, turns, targets, np.full(targets.shape, KIND_WEIGHTS["trigger test"]), fold, frozenset([fold])))
    return jobs


def build_large_jobs(data: Data, pairings: list[Pairing], fold_index: FoldIndex, rng: random.Random) -> list[Job]:
    """Return prompts that need no skill, and trigger tests, against samples of the registry. Among thousands, some skill resembles any prompt."""
    background = [skill for skill in rng.sample(data.list_background_skills(), max(LARGE_LIBRARY_SIZES)) if not fold_index.find_folds(skill)]
    case_folds = subject_jobs.assign_registry_folds(data)
    skills_by_name = {skill["name"]: skill for skill in data.registry.skills}
    jobs = []
    for fold in range(FOLDS):
        cases = [case for case, case_fold in zip(data.registry.cases, case_folds, strict=True) if case_fold == fold]
        cases = rng.sample(cases, min(len(cases), CASES_PER_LIBRARY))
        expected = {case["expect"][0]: skills_by_name[case["expect"][0]] for case in cases}
        skills = [*expected.values(), *background]
        cases += [{"query": request.text, "expect": []} for request in subject_jobs.sample_off_topic(data, "", fold, 5 * OFF_TOPIC_PER_CATEGORY, rng)]
        turns = [turn for pairing in pairings if pairing.fold == fold and pairing.kind == "original" for turn in pairing.suite.turns]
        cases += [turn for turn in turns if not turn["intents"] + turn["expect"] + turn["allow"]]
        requests = [
            {"Text": case["query"], "Reply": case.get("reply", ""), "Index": rng.choice(TURN_INDEXES), "Only": list(range(min(size, len(skills))))}
            for case, size in zip(cases, rng.choices(LARGE_LIBRARY_SIZES, k=len(cases)), strict=True)
        ]
        targets = np.array([np.isin([skill["name"] for skill in skills], case["expect"]) for case in cases])
        # Beside an expected skill, another may be just as right.
        weights = np.where(targets.any(1, keepdims=True) & ~targets, REDUNDANT_WEIGHT, 1) * KIND_WEIGHTS["large"]
        jobs.append(Job(skills, requests, targets, weights, fold, frozenset([fold])))
    return jobs


def build_jobs(data: Data, seed: int) -> list[Job]:
    rng = random.Random(seed)
    fold_index = FoldIndex(data)
    pairings = load_pairings(data, fold_index)
    jobs = [build_session_job(pairing, rng) for pairing in pairings + resize_libraries(pairings, rng)]
    return jobs + build_trigger_jobs(data, rng) + build_large_jobs(data, pairings, fold_index, rng)


def extract_features(analyzer: Analyzer, weight_flags: list[str], jobs: list[Job]) -> tuple[np.ndarray, Examples]:
    """Run jobs through the product's retrieval and features. Return each candidate's skill index, or -1, and the examples."""
    payloads = ({"Skills": [{"Name": skill["name"], "Text": skill["text"]} for skill in job.skills], "Turns": job.turns} for job in jobs)
    indexes, features = subject_jobs.parse_pools(analyzer.run([*weight_flags, "turn-features"], payloads))
    by_job = np.split(indexes, np.cumsum([len(job.turns) for job in jobs])[:-1])
    targets = np.vstack([np.take_along_axis(job.targets, rows, 1) for job, rows in zip(jobs, by_job, strict=True)])
    weights = np.vstack([np.take_along_axis(job.weights, rows, 1) for job, rows in zip(jobs, by_job, strict=True)])
    present = indexes >= 0
    arrays = (features, present, targets & present, weights * present, np.ones(len(indexes)))
    return indexes, Examples(*(torch.tensor(array).float() for array in arrays))
