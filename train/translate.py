"""Transfer English word embeddings to Chinese and Russian words, which have little training text."""

from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize

from train import teacher
from train.table import Table
from train.vocabulary import FOREIGN, Vocabulary

ENGLISH_WORDS = 14_000
NEIGHBOURS = 6


def blend_in_translations(table: Table, vocabulary: Vocabulary, work_directory: Path) -> None:
    """Move each foreign word towards the English words that the multilingual teacher puts nearest to it."""
    spellings = np.array(vocabulary.spellings)
    is_foreign = np.array([bool(FOREIGN.search(word)) for word in spellings])
    foreign, english = torch.from_numpy(np.flatnonzero(is_foreign)), torch.from_numpy(np.flatnonzero(~is_foreign)[:ENGLISH_WORDS])
    foreign_vectors, english_vectors = (
        teacher.encode(teacher.MULTILINGUAL, spellings[rows.numpy()].tolist(), work_directory) for rows in (foreign, english)
    )
    foreign_vectors, english_vectors = normalize(foreign_vectors - foreign_vectors.mean(0)), normalize(english_vectors - english_vectors.mean(0))
    nearest = [(part @ english_vectors.T).topk(NEIGHBOURS) for part in foreign_vectors.split(2000)]
    cosines, rows = torch.cat([n.values for n in nearest]), english[torch.cat([n.indices for n in nearest])]
    neighbour_weights = (cosines * 20).softmax(1)
    translated = normalize((normalize(table.embeddings)[rows] * neighbour_weights[..., None]).sum(1))
    lengths = table.embeddings.norm(dim=1).log() + table.log_weights
    # A word that is frequent in the skill corpus keeps most of its trained embedding.
    rarity = torch.from_numpy(np.clip(vocabulary.idf[is_foreign] / vocabulary.idf.max(), 0, 1)).float()
    blend_weight = (cosines[:, 0].clamp(0, 1) * rarity)[:, None]
    table.embeddings[foreign] = normalize((1 - blend_weight) * normalize(table.embeddings[foreign]) + blend_weight * translated)
    table.log_weights[foreign] = torch.lerp(lengths[foreign], (lengths[rows] * neighbour_weights).sum(1), blend_weight[:, 0])
