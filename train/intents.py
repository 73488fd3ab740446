"""Training examples for the two intent classifiers: of prompts, and of skills."""

import json
from pathlib import Path

import numpy as np

from train.analysis import Analyzer
from train.classifier import Examples, parse_inputs
from train.data import Row, get_owner
from train.sessions import FoldIndex, Pairing, SkillLabel

PROMPT_PENALTY = 2.0
SKILL_PENALTY = 1.5
SYNTHETIC_WEIGHT = 0.5  # of a model-written prompt, against 1 for a real one
SYNTHETIC_TARGET = 0.8
LABEL_PRIOR = 0.7  # how many libraries a turn's intent label counts as, in compute_turn_targets
ALLOWED_TARGET = 0.3
PAIRED_WEIGHT = 2.0  # of a skill whose breadth was measured on turns
BROAD_ACCEPTANCE_RATE = 0.8  # what a broad skill typically measures
BREADTH_OF_GENERAL = 0.4  # the prior for a general skill with no breadth label
BREADTH_PRIOR_TURNS = 6
ALLOWED_RELEVANCE = 0.7
MIN_LABEL_FRACTION = 0.7
SECONDARY_TARGET = 0.6  # of a skill's intents after its first


def read_intent_names(analyzer: Analyzer) -> list[str]:
    return list(json.loads(analyzer.run(["intent-names"], [])))


def read_synthetic_prompts() -> list[Row]:
    rows = []
    for path in sorted((Path(__file__).parent / "prompts").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").split("\n"):
            if line and not line.startswith("#"):
                intents, query, *reply = line.replace("\\n", "\n").split(" | ")
                rows.append({"intents": intents.split(","), "query": query, "reply": "".join(reply)})
    return rows


def compute_turn_targets(pairings: list[Pairing], labels: list[SkillLabel], names: list[str]) -> np.ndarray:
    """Blend the intent labels of one suite's turns with how often a general skill of that intent was needed.

    A one-line fix and a hard bug both have the label "debug", and only the second needs a skill.
    """
    labels_by_skill = {id(label.skill): label for label in labels}
    needed = LABEL_PRIOR * np.array([np.isin(names, turn["intents"]) for turn in pairings[0].suite.turns])
    available = np.full(needed.shape, LABEL_PRIOR)
    for pairing in pairings:
        main_intents = np.zeros((len(pairing.skills), len(names)))
        has_broad_skill = np.zeros(len(names), bool)
        for index, skill in enumerate(pairing.skills):
            label = labels_by_skill.get(id(skill))
            if label and label.is_general and label.intents:
                main_intents[index, names.index(label.intents[0])] = 1
                has_broad_skill[names.index(label.intents[0])] |= bool(label.is_broad)
        relevance = np.maximum(pairing.expected, ALLOWED_TARGET * pairing.acceptable)
        by_intent = (relevance[:, :, None] * main_intents).max(1)
        needed += by_intent
        available += has_broad_skill | (by_intent > 0)
    return needed / available


def build_prompt_examples(analyzer: Analyzer, pairings: list[Pairing], labels: list[SkillLabel]) -> Examples:
    names = read_intent_names(analyzer)
    originals = [pairing for pairing in pairings if pairing.kind == "original"]
    turns = [turn for pairing in originals for turn in pairing.suite.turns]
    synthetic = read_synthetic_prompts()
    # Only the libraries of a suite's own fold shape its targets, so that leaving a fold out leaves its labels out.
    targets = [
        compute_turn_targets([p for p in pairings if p.suite is original.suite and p.folds == original.folds], labels, names)
        for original in originals
    ]
    targets.append(SYNTHETIC_TARGET * np.array([np.isin(names, row["intents"]) for row in synthetic]))
    weights = np.repeat([1, SYNTHETIC_WEIGHT], [len(turns), len(synthetic)])
    _, authors = np.unique([turn["repo"] for turn in turns] + [str(index) for index in range(len(synthetic))], return_inverse=True)
    folds = [pairing.folds for pairing in originals for _ in pairing.suite.turns] + [frozenset[int]()] * len(synthetic)
    inputs = parse_inputs(analyzer.run(["prompt-features"], ({"Text": row["query"], "Reply": row["reply"]} for row in turns + synthetic)))
    return Examples(inputs, np.vstack(targets), np.tile(weights[:, None], len(names)), authors, folds)


def measure_breadth(label: SkillLabel, pairing: Pairing, column: int) -> float:
    """Return the fraction of turns of the skill's main intent for which it was acceptable, shrunk towards its label."""
    has_intent = np.array([bool(label.intents) and label.intents[0] in turn["intents"] for turn in pairing.suite.turns])
    prior = BREADTH_OF_GENERAL * label.is_general if label.is_broad is None else float(label.is_broad)
    measured = pairing.acceptable[has_intent, column].sum() / BROAD_ACCEPTANCE_RATE
    return float(min((measured + BREADTH_PRIOR_TURNS * prior) / (has_intent.sum() + BREADTH_PRIOR_TURNS), 1))


def measure_intents(labelled: np.ndarray, pairing: Pairing, column: int, names: list[str]) -> np.ndarray:
    """Raise a skill's labelled intents by those for which it proved useful, as a test-first skill does for "implement"."""
    turn_intents = np.array([np.isin(names, turn["intents"]) for turn in pairing.suite.turns], float)
    relevance = np.maximum(pairing.expected[:, column], ALLOWED_RELEVANCE * pairing.acceptable[:, column])
    gram = turn_intents.T @ turn_intents + BREADTH_PRIOR_TURNS * np.eye(len(names))
    fitted = np.linalg.solve(gram, turn_intents.T @ relevance + BREADTH_PRIOR_TURNS * labelled)
    return np.asarray(np.maximum(fitted, MIN_LABEL_FRACTION * labelled).clip(0, 1))


def build_skill_examples(analyzer: Analyzer, pairings: list[Pairing], labels: list[SkillLabel], fold_index: FoldIndex) -> Examples:
    """The classes are the intents, then "general", then "broad"."""
    names = read_intent_names(analyzer)
    targets = np.zeros((len(labels), len(names) + 2))
    weights = np.ones_like(targets)
    for row, label in enumerate(labels):
        for position, name in enumerate(label.intents):
            targets[row, names.index(name)] = SECONDARY_TARGET if position else 1
        targets[row, -2:] = label.is_general, bool(label.is_broad)
        weights[row, -1] = label.is_broad is not None or not label.is_general
    folds = [fold_index.find_folds(label.skill) for label in labels]
    rows = {id(label.skill): row for row, label in enumerate(labels)}
    for pairing in pairings:
        for column, skill in enumerate(pairing.skills):
            if id(skill) in rows:
                row = rows[id(skill)]
                targets[row, -1] = measure_breadth(labels[row], pairing, column)
                targets[row, :-2] = measure_intents(targets[row, :-2], pairing, column, names)
                weights[row] = PAIRED_WEIGHT
                folds[row] |= {pairing.fold}
    _, authors = np.unique([get_owner(label.skill) for label in labels], return_inverse=True)
    inputs = parse_inputs(analyzer.run(["skill-features"], ({"Name": label.skill["name"], "Text": label.skill["text"]} for label in labels)))
    return Examples(inputs, targets, weights, authors, folds)
