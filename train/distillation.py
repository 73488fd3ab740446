"""Distillation targets: teacher embeddings of words and sentences, projected to DIMENSIONS."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch.nn.functional import cross_entropy, normalize

from train import sentences, teacher
from train.analysis import Analyzer
from train.data import Row
from train.table import DIMENSIONS, Table
from train.vocabulary import FOREIGN, Vocabulary, select_vocabulary

# How often each source is drawn, in the order of `sources` below.
SOURCE_PROBABILITIES = (0.2, 0.15, 0.3, 0.2, 0.15)


@dataclass
class DistillationData:
    """Texts, and the teacher's vector for each."""

    bags: csr_matrix
    targets: torch.Tensor
    starts: np.ndarray  # of each source, and the end

    def compute_loss(self, table: Table, rng: np.random.Generator) -> torch.Tensor:
        source = rng.choice(len(SOURCE_PROBABILITIES), size=768, p=SOURCE_PROBABILITIES)
        batch = rng.integers(self.starts[source], self.starts[source + 1])
        (student_vectors,) = table.embed(self.bags[batch])
        teacher_vectors = self.targets[batch]
        ranking = cross_entropy(student_vectors @ teacher_vectors.T * 14, torch.arange(len(batch)), reduction="sum")
        return ranking / 4 - 4 * (student_vectors * teacher_vectors).sum()


def fit_map(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The linear map from one teacher's vectors to another's, by ridge regression."""
    return torch.linalg.solve(source.T @ source + torch.eye(source.shape[1]), source.T @ target)


def prepare_distillation(
    analyzer: Analyzer, skills: list[Row], parsed_skills: list[Row], wordnet: Path, work_directory: Path, seed: int
) -> tuple[Vocabulary, DistillationData, Table]:
    """Select the vocabulary, encode the texts, and initialise each word with its teacher embedding.

    The large English teacher defines the space. The small English and multilingual teachers are mapped into it.
    """
    english, foreign = sentences.extract_skill_sentences(skills, random.Random(seed))
    senses, examples = sentences.read_wordnet(wordnet)
    definitions, openings = [f"{words}: {definition}" for words, definition in senses], sentences.list_openings(parsed_skills)
    vocabulary = select_vocabulary(analyzer, skills, definitions + examples)
    spellings = np.array(vocabulary.spellings)
    is_foreign = np.array([bool(FOREIGN.search(word)) for word in spellings])

    opening_vectors, example_vectors = (
        teacher.encode(teacher.ENGLISH_LARGE, openings, work_directory, 32),
        teacher.encode(teacher.ENGLISH_LARGE, examples, work_directory),
    )
    small_vectors = torch.cat([teacher.encode(teacher.ENGLISH, texts, work_directory) for texts in (openings, examples)])
    from_small = fit_map(small_vectors, torch.cat([opening_vectors, example_vectors]))
    english_vectors, definition_vectors = (
        normalize(teacher.encode(teacher.ENGLISH, texts, work_directory) @ from_small) for texts in (english, definitions)
    )
    bridge = teacher.encode(teacher.MULTILINGUAL, english[::10] + examples[::4], work_directory)
    from_multilingual = fit_map(bridge, torch.cat([english_vectors[::10], example_vectors[::4]]))
    foreign_vectors = normalize(teacher.encode(teacher.MULTILINGUAL, foreign, work_directory) @ from_multilingual)

    word_vectors = torch.zeros(len(spellings), opening_vectors.shape[1])
    word_vectors[~is_foreign] = teacher.encode(teacher.ENGLISH_LARGE, spellings[~is_foreign].tolist(), work_directory)
    word_vectors[is_foreign] = normalize(teacher.encode(teacher.MULTILINGUAL, spellings[is_foreign].tolist(), work_directory) @ from_multilingual)
    for language in (is_foreign, ~is_foreign):
        word_vectors[language] -= word_vectors[language].mean(0)  # remove the component common to all isolated words

    sources = (
        (openings, opening_vectors),
        (examples, example_vectors),
        (english, english_vectors),
        (definitions, definition_vectors),
        (foreign, foreign_vectors),
    )
    targets = torch.cat([vectors - vectors.mean(0) for _, vectors in sources])
    sample = torch.cat([targets[: len(openings) + len(examples)], word_vectors[:20_000]])
    axes = torch.linalg.eigh(sample.T @ sample).eigenvectors[:, -DIMENSIONS:]
    # A rotation spreads the variance evenly, which four bits a dimension need.
    axes = axes @ torch.linalg.qr(torch.randn(DIMENSIONS, DIMENSIONS, generator=torch.Generator().manual_seed(seed))).Q
    starts = np.cumsum([0] + [len(texts) for texts, _ in sources])
    distillation_data = DistillationData(vocabulary.count_terms([text for texts, _ in sources for text in texts]), normalize(targets @ axes), starts)
    weights = torch.from_numpy(np.minimum(vocabulary.idf, 5) / 5).float()
    return vocabulary, distillation_data, Table(normalize(word_vectors @ axes), weights.log())
