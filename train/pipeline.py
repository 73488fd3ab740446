"""Trains every model after the word vectors: once without each fold, to measure, and once on all folds, to ship."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np

from train import classifier, intents, ranker, sessions, subject_jobs, turns
from train.analysis import Analyzer
from train.data import FOLDS, Data
from train.evaluate import MODEL

MODELS = ("subject", "prompt_intents", "skill_intents", "turn")
HELD_OUT = [frozenset([fold]) for fold in range(FOLDS)] + [frozenset[int]()]


def get_path(work_directory: Path, model: str, held_out: frozenset[int]) -> Path:
    return work_directory / f"{model}-without{''.join(f'-{fold}' for fold in sorted(held_out))}.bin"


def get_paths(work_directory: Path, fold: int) -> dict[str, Path]:
    return {model: get_path(work_directory, model, frozenset([fold])) for model in MODELS}


def train_subject_networks(analyzer: Analyzer, data: Data, work_directory: Path, seed: int) -> None:
    pools = subject_jobs.extract_features(analyzer, subject_jobs.build_subject_jobs(data, seed))
    examples = ranker.Examples.from_pools(pools)
    for held_out in HELD_OUT:
        rows = np.flatnonzero([request.fold not in held_out for request in pools.requests])
        ranker.train(examples, rows, ranker.SUBJECT_HYPERPARAMETERS, seed, get_path(work_directory, "subject", held_out))


def train_classifiers(analyzer: Analyzer, data: Data, work_directory: Path) -> None:
    """Also train without each pair of folds, for the cross-fitting in extract_turn_features."""
    fold_index = sessions.FoldIndex(data)
    pairings = sessions.load_pairings(data, fold_index)
    labels = sessions.load_skill_labels(data)
    prompts = intents.build_prompt_examples(analyzer, pairings, labels)
    skills = intents.build_skill_examples(analyzer, pairings, labels, fold_index)
    for held_out in HELD_OUT + [frozenset(pair) for pair in combinations(range(FOLDS), 2)]:
        classifier.train(prompts, held_out, intents.PROMPT_PENALTY, get_path(work_directory, "prompt_intents", held_out))
        classifier.train(skills, held_out, intents.SKILL_PENALTY, get_path(work_directory, "skill_intents", held_out))


def list_weight_flags(work_directory: Path, held_out: frozenset[int], fold: int) -> list[str]:
    paths = {"subject": get_path(work_directory, "subject", held_out)}
    paths |= {model: get_path(work_directory, model, held_out | {fold}) for model in ("prompt_intents", "skill_intents")}
    return [f"-{model.replace('_', '-')}={path}" for model, path in paths.items()]


def extract_turn_features(analyzer: Analyzer, jobs: list[turns.Job], work_directory: Path, held_out: frozenset[int]) -> ranker.Examples:
    """Describe each fold with classifiers that have seen neither it nor held_out, so that they err as they will in use."""
    parts = []
    for fold in sorted(set(range(FOLDS)) - held_out):
        selected = [job for job in jobs if job.fold == fold and not job.folds & held_out]
        parts.append(turns.extract_features(analyzer, list_weight_flags(work_directory, held_out, fold), selected)[1])
    return ranker.Examples.concatenate(parts)


def train_turn_networks(analyzer: Analyzer, data: Data, work_directory: Path, seed: int) -> None:
    jobs = turns.build_jobs(data, seed)
    for held_out in HELD_OUT:
        examples = extract_turn_features(analyzer, jobs, work_directory, held_out)
        ranker.train(examples, np.arange(len(examples.weight)), turns.HYPERPARAMETERS, seed, get_path(work_directory, "turn", held_out))


def install_weights(work_directory: Path) -> None:
    for model in MODELS:
        shutil.copy(get_path(work_directory, model, frozenset()), MODEL / f"{model}.bin")
