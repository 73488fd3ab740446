"""Train the word vectors on unlabelled text: imitate the teachers, and match skills with their own parts."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch.nn.functional import cross_entropy, normalize

from train import sentences
from train.data import Row, get_owner
from train.distillation import DistillationData
from train.table import CENTROID_COUNTS, Table
from train.vocabulary import Vocabulary

STEPS = 2400
SKILL_EVERY = 2


@dataclass
class SkillFields:
    """The three texts whose vectors add up to a skill's, as in internal/search/index."""

    name: csr_matrix
    description: csr_matrix
    body: csr_matrix

    @staticmethod
    def from_skills(parsed_skills: list[Row], vocabulary: Vocabulary) -> "SkillFields":
        return SkillFields(
            vocabulary.count_terms([parsed_skill["name"] for parsed_skill in parsed_skills]),
            vocabulary.count_terms([" ".join(collect_texts(parsed_skill, "Statements", "Phrases", "Keywords")) for parsed_skill in parsed_skills]),
            vocabulary.count_terms([parsed_skill["Body"] for parsed_skill in parsed_skills]),
        )

    def select_rows(self, skills: np.ndarray) -> tuple[csr_matrix, csr_matrix, csr_matrix]:
        return self.name[skills], self.description[skills], self.body[skills]


def embed_document(name: torch.Tensor, description: torch.Tensor, body: torch.Tensor) -> torch.Tensor:
    return normalize(name / 2 + description + body)


def collect_texts(parsed_skill: Row, *keys: str) -> list[str]:
    return [text for key in keys for text in parsed_skill[key] or []]


def list_header_lines(parsed_skill: Row) -> list[str]:
    return collect_texts(parsed_skill, "Statements", "Phrases")[:12]


def list_use_lines(parsed_skill: Row) -> list[str]:
    return collect_texts(parsed_skill, "Uses")[:12] + re.findall(r'"([A-Z][^"\n]* [^"\n]* [^"\n]*)"', parsed_skill["Body"])[:12]


def list_body_lines(parsed_skill: Row) -> list[str]:
    return list(islice(sentences.extract_sentences(parsed_skill["Body"]), 40))


class SelfMatching:
    """A line from a skill's description should find its body, and a line from its body its description."""

    def __init__(self, skills: list[Row], parsed_skills: list[Row], vocabulary: Vocabulary) -> None:
        self.fields = SkillFields.from_skills(parsed_skills, vocabulary)
        self.lines = []
        for source in (list_header_lines, list_use_lines, list_body_lines):
            texts = [source(parsed_skill) or [parsed_skill["Opening"]] for parsed_skill in parsed_skills]
            starts = np.cumsum([0] + [len(lines) for lines in texts])
            self.lines.append((vocabulary.count_terms([line for lines in texts for line in lines]), starts))
        self.by_owner = np.argsort([get_owner(skill) for skill in skills], kind="stable")

    def compute_loss(self, table: Table, rng: np.random.Generator) -> torch.Tensor:
        # Consecutive skills of one author provide hard negatives.
        indexes = (rng.integers(len(self.by_owner), size=(12, 1)) + np.arange(32)) % len(self.by_owner)
        batch = np.unique(self.by_owner[indexes])
        lines = [bags[rng.integers(starts[batch], starts[batch + 1])] for bags, starts in self.lines]
        statement, use, sentence, name, description, body = table.embed(*(drop_words(bags, rng) for bags in lines), *self.fields.select_rows(batch))
        targets = torch.arange(len(batch))
        return sum(
            (
                cross_entropy(line @ normalize(name / 2 + rest).T * 14, targets, reduction="sum")
                for line, rest in ((statement, body), (use, description), (sentence, description))
            ),
            torch.zeros(()),
        )


def drop_words(bags: csr_matrix, rng: np.random.Generator) -> csr_matrix:
    """Drop some words, so that no single one carries a match."""
    bags.data = bags.data * np.where(rng.random(len(bags.data)) < 0.2, 0.01, 1).astype(np.float32)
    return bags


def train(table: Table, distillation_data: DistillationData, matching: SelfMatching, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for step in range(1, STEPS + 1):
        task = matching if step % SKILL_EVERY == 0 else distillation_data
        table.step(task.compute_loss(table, rng), embedding_rate=0.2, weight_rate=0.1, damping=100)


def compute_centroids(
    table: Table, distillation_data: DistillationData, matching: SelfMatching, request_bags: list[csr_matrix], seed: int
) -> torch.Tensor:
    """The cluster centroids of skills, of everyday sentences, and of each category of synthetic request."""
    everyday = distillation_data.bags[distillation_data.starts[1] : distillation_data.starts[2]]
    name, description, body, *others = table.embed(*matching.fields.select_rows(np.arange(len(matching.by_owner))), everyday, *request_bags)
    groups = (embed_document(name, description, body), *others)
    return torch.cat([cluster_points(points.detach(), count, seed) for points, count in zip(groups, CENTROID_COUNTS, strict=True)])


def cluster_points(points: torch.Tensor, count: int, seed: int) -> torch.Tensor:
    """Spherical k-means."""
    points = points[points.norm(dim=1) > 0]
    centroids = points[np.random.default_rng(seed).permutation(len(points))[:count]]
    for _ in range(12):
        centroids = normalize(centroids.index_add(0, (points @ centroids.T).argmax(1), points))
    return centroids
