"""A table of word vectors that learns a few rows at a time, and its file format."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch.nn.functional import embedding_bag, normalize

from train.vocabulary import Vocabulary

DIMENSIONS = 256
SLOTS = 1 << 17
STEP = 0.335  # the best even spacing of 16 levels for a unit normal
CENTROID_COUNTS = (384, 96, 16, 24)  # skills, everyday sentences, small talk, routine coding
PACKED = np.dtype([("codes", "u1", 128), ("reciprocal", "<u2")])
ROW = np.dtype([("direction", PACKED), ("weight", "u1"), ("idf", "u1"), ("term", "<u4")])


class Table:
    """Each row is an embedding and a log weight, trained with Adagrad."""

    def __init__(self, embeddings: torch.Tensor, log_weights: torch.Tensor) -> None:
        self.embeddings, self.log_weights = embeddings.clone(), log_weights.clone()
        self.squared_gradients = torch.zeros(2, len(embeddings))

    def embed(self, *bags: csr_matrix) -> list[torch.Tensor]:
        """Unit vectors for the texts of each bag. The next step() learns from their gradient."""
        rows = np.unique(np.concatenate([bag.indices for bag in bags]))
        self.rows = torch.from_numpy(rows).long()
        self.parameters = self.embeddings[self.rows].requires_grad_(), self.log_weights[self.rows].requires_grad_()
        vectors = self.parameters[0] * self.parameters[1].exp()[:, None]
        local_index = np.zeros(len(self.embeddings), np.int32)
        local_index[rows] = np.arange(len(rows))
        return [
            normalize(
                embedding_bag(
                    torch.from_numpy(local_index[bag.indices]),
                    vectors,
                    torch.from_numpy(bag.indptr[:-1]).int(),
                    mode="sum",
                    per_sample_weights=torch.from_numpy(bag.data).float(),
                )
            )
            for bag in bags
        ]

    def step(self, loss: torch.Tensor, embedding_rate: float, weight_rate: float, damping: float) -> None:
        """Damping keeps a word that was seen once from moving as far as a common one."""
        embedding_gradient, weight_gradient = torch.autograd.grad(loss, self.parameters)
        self.squared_gradients[0, self.rows] += embedding_gradient.square().sum(1)
        self.squared_gradients[1, self.rows] += weight_gradient.square()
        scale = (self.squared_gradients[:, self.rows] + damping).rsqrt()
        self.embeddings.index_add_(0, self.rows, embedding_gradient * scale[0, :, None], alpha=-embedding_rate)
        self.log_weights.index_add_(0, self.rows, weight_gradient * scale[1], alpha=-weight_rate)

    def save(self, vocabulary: Vocabulary, centroids: torch.Tensor, path: Path) -> None:
        """Write the format that internal/search/model/vectors.go reads."""
        vectors = (self.embeddings * self.log_weights.exp()[:, None]).numpy()
        lengths = np.linalg.norm(vectors, axis=1)
        rows = np.zeros(len(vectors), ROW)
        rows["direction"] = pack_vectors(vectors)
        rows["weight"] = np.clip(np.round(lengths / np.quantile(lengths, 0.995) * 255), 1, 255)
        rows["idf"] = np.round(vocabulary.idf * 16)
        rows["term"] = vocabulary.terms
        slots = np.zeros(SLOTS, "<u4")
        for row, term in enumerate(vocabulary.terms.tolist()):
            slot = term % SLOTS
            while slots[slot]:
                slot = (slot + 1) % SLOTS
            slots[slot] = term // SLOTS * SLOTS + row + 1
        content = slots.tobytes() + pack_vectors(centroids.numpy()).tobytes() + rows.tobytes()
        path.write_bytes(hashlib.sha256(content).digest()[:8] + content)


def pack_vectors(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors in the format of internal/search/vector."""
    unit_normal = vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * np.sqrt(DIMENSIONS)
    codes = np.clip(np.floor(unit_normal / STEP) + 8, 0, 15).astype(np.uint8)
    embeddings = np.zeros(len(vectors), PACKED)
    embeddings["codes"] = codes[:, :128] | codes[:, 128:] << 4
    embeddings["reciprocal"] = np.round(1e6 / np.linalg.norm(2.0 * codes - 15, axis=1))
    return embeddings


def write_without_embeddings(path: Path, work_directory: Path) -> Path:
    """Write a copy of the table at path with its word weights and zeroed embeddings."""
    content = bytearray(path.read_bytes())
    np.frombuffer(content, ROW, offset=8 + 4 * SLOTS + sum(CENTROID_COUNTS) * PACKED.itemsize)["direction"]["reciprocal"] = 0
    (work_directory / "no-directions.bin").write_bytes(content)
    return work_directory / "no-directions.bin"
