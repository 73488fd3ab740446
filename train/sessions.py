"""Coding sessions paired with skill libraries, and the folds that each piece of data belongs to."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from train.data import FOLDS, Data, Row, SessionSuite, get_owner

LABELS = Path(__file__).parent / "labels"
COPY_SIMILARITY = 0.6  # Jaccard index of two descriptions' words


@dataclass
class Pairing:
    """One suite's turns, labelled against one library. The label matrices are turn by skill."""

    suite: SessionSuite
    skills: list[Row]
    expected: np.ndarray
    acceptable: np.ndarray  # expected or allowed
    fold: int
    folds: frozenset[int]  # the suite's fold and those of its skills
    kind: str  # "original", "relabelled", "merged" or "tiny"


@dataclass
class SkillLabel:
    skill: Row
    intents: list[str]
    is_general: bool
    is_broad: bool | None


def assign_suite_folds(data: Data) -> dict[str, int]:
    """Distribute the suites over folds of similar size. Suites that share a skill repository stay together."""
    components: list[list[SessionSuite]] = []
    for suite in data.sessions:
        repositories = {skill["repo"] for skill in suite.skills}
        linked = [c for c in components if any(skill["repo"] in repositories for other in c for skill in other.skills)]
        components = [c for c in components if c not in linked] + [[suite, *(other for c in linked for other in c)]]
    folds: dict[str, int] = {}
    turn_counts = [0] * FOLDS
    for component in sorted(components, key=lambda c: -sum(len(suite.turns) for suite in c)):
        fold = turn_counts.index(min(turn_counts))
        for suite in component:
            folds[suite.name] = fold
            turn_counts[fold] += len(suite.turns)
    return folds


def assign_author_folds(data: Data) -> dict[str, int]:
    """Distribute whole authors over folds of about as many libraries each.

    An author whose skills a suite was relabelled against joins that suite's fold, so that the pair is left out only once.
    """
    library_counts = Counter(library.owner for library in data.libraries)
    skills = index_skills(data)
    folds: dict[str, int] = {}
    for suite, fold in assign_suite_folds(data).items():
        owners = Counter(get_owner(skills[line[2], line[3]]) for line in read_label_lines(suite) if line[0] == "skill")
        folds |= {owner: fold for owner, count in owners.items() if owner in library_counts and owner not in folds and count > 2}
    for owner in sorted(library_counts.keys() - folds, key=lambda owner: (-library_counts[owner], owner)):
        folds[owner] = min(range(FOLDS), key=lambda fold: sum(library_counts[other] for other in folds if folds[other] == fold))
    return folds


def extract_description_words(skill: Row) -> set[str]:
    match = re.search(r"^description:(.*?)(?=^\S)", skill["text"], re.S | re.M)
    return set(re.findall(r"\w+", match[1].lower() if match else skill["name"]))


class FoldIndex:
    """Finds the folds that a skill must be left out of: its author's, and those of suites with its repository or a copy of it."""

    def __init__(self, data: Data) -> None:
        self.suite_folds = assign_suite_folds(data)
        self.author_folds = assign_author_folds(data)
        self.suite_skills = [
            (skill["repo"], extract_description_words(skill), self.suite_folds[suite.name]) for suite in data.sessions for skill in suite.skills
        ]

    def find_folds(self, skill: Row) -> frozenset[int]:
        words = extract_description_words(skill)
        folds = {
            fold
            for repository, other, fold in self.suite_skills
            if repository == skill["repo"] or len(words & other) >= COPY_SIMILARITY * len(words | other)
        }
        if get_owner(skill) in self.author_folds:
            folds.add(self.author_folds[get_owner(skill)])
        return frozenset(folds)


def read_label_lines(name: str) -> list[list[str]]:
    return [line.split() for line in (LABELS / f"{name}.txt").read_text(encoding="utf-8").splitlines() if not line.startswith("#")]


def index_skills(data: Data) -> dict[tuple[str, str], Row]:
    suites = [data.registry, *data.libraries]
    return {(suite.name, skill["name"]): skill for suite in suites for skill in suite.skills} | {
        (suite.name, skill["name"]): skill for suite in data.sessions for skill in suite.skills
    }


def load_skill_labels(data: Data) -> list[SkillLabel]:
    skills = index_skills(data)
    labels = [SkillLabel(skills[row["suite"], row["name"]], row["intents"], row["general"], None) for row in data.skill_intents]
    for source, name, breadth, intents in read_label_lines("skills"):
        labels.append(SkillLabel(skills[source, name], [] if intents == "-" else intents.split(","), breadth != "0", breadth == "2"))
    return labels


def load_pairings(data: Data, fold_index: FoldIndex) -> list[Pairing]:
    """Each suite with its own library, then with each library in labels/."""
    skills_by_name = index_skills(data)
    pairings = []
    for suite in data.sessions:
        fold = fold_index.suite_folds[suite.name]
        names = [skill["name"] for skill in suite.skills]
        expected = np.array([np.isin(names, turn["expect"]) for turn in suite.turns])
        allowed = np.array([np.isin(names, turn["allow"] + turn["loaded"]) for turn in suite.turns])
        pairings.append(Pairing(suite, suite.skills, expected, expected | allowed, fold, frozenset([fold]), "original"))

        lines = read_label_lines(suite.name)
        skills_by_id = {line[1]: skills_by_name[line[2], line[3]] for line in lines if line[0] == "skill"}
        labels_by_turn = {(line[1], int(line[2])): line[3:] for line in lines if line[0] == "turn"}
        labels = [labels_by_turn.get((turn["session"], turn["turn"]), ["/"]) for turn in suite.turns]
        for letter in sorted({skill_id[0] for skill_id in skills_by_id}):
            ids = [skill_id for skill_id in skills_by_id if skill_id[0] == letter]
            skills = [skills_by_id[skill_id] for skill_id in ids]
            expected = np.array([np.isin(ids, label[: label.index("/")]) for label in labels])
            acceptable = np.array([np.isin(ids, label) for label in labels])
            folds = frozenset([fold]).union(*map(fold_index.find_folds, skills))
            pairings.append(Pairing(suite, skills, expected, acceptable, fold, folds, "relabelled"))
    return pairings
