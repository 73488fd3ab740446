"""Ridge regression over hashed n-grams and dense vectors, and the file format of internal/search/model/classifier.go."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

MAX_CLASSES = 48
LAYER_WIDTH = 64
LOAD_FACTOR = 0.7
ITERATIONS = 50
SPARSE_ROW = np.dtype([("key", "<u4"), ("scale", "<f4"), ("weights", "i1", MAX_CLASSES)])

# An n-gram gets a weight only if this many examples contain it, from at least MIN_AUTHORS authors. So nothing that only
# one user typed, such as a name or a path, reaches the weights.
MIN_EXAMPLES = 5
MIN_AUTHORS = 2


@dataclass
class Inputs:
    keys: np.ndarray  # of each sparse column
    sparse: csr_matrix
    dense: np.ndarray


@dataclass
class Examples:
    inputs: Inputs
    targets: np.ndarray
    weights: np.ndarray  # example by class; 0 where the class is not labelled
    authors: np.ndarray  # an integer per example
    folds: list[frozenset[int]]


def parse_inputs(output: bytes) -> Inputs:
    """Parse what `analyze prompt-features` or `analyze skill-features` wrote."""
    numbers = np.frombuffer(output, "<u4")
    pairs, dense = [], []
    offset = 0
    while offset < len(numbers):
        dense_start = offset + 2 + 2 * int(numbers[offset])
        end = dense_start + int(numbers[offset + 1])
        pairs.append(numbers[offset + 2 : dense_start].reshape(-1, 2))
        dense.append(numbers[dense_start:end].view("<f4"))
        offset = end
    joined = np.concatenate(pairs)
    keys, columns = np.unique(joined[:, 0], return_inverse=True)
    row_starts = np.cumsum([0] + [len(row) for row in pairs])
    return Inputs(keys, csr_matrix((joined[:, 1].copy().view("<f4"), columns, row_starts)), np.stack(dense))


def select_columns(sparse: csr_matrix, authors: np.ndarray) -> np.ndarray:
    present = (sparse != 0).astype(np.int32)
    by_author = csr_matrix((np.ones(len(authors), np.int32), (authors, np.arange(len(authors))))) @ present
    return np.flatnonzero((present.getnnz(axis=0) >= MIN_EXAMPLES) & (by_author.getnnz(axis=0) >= MIN_AUTHORS))


def train(examples: Examples, held_out: frozenset[int], penalty: float, path: Path) -> None:
    """Fit on the examples that are in none of the held_out folds, by conjugate gradients, and write the model to path."""
    rows = np.flatnonzero([not folds & held_out for folds in examples.folds])
    columns = select_columns(examples.inputs.sparse[rows], examples.authors[rows])
    sparse = examples.inputs.sparse[rows][:, columns]
    transposed = sparse.T.tocsr()
    dense = np.hstack([np.ones((len(rows), 1), np.float32), examples.inputs.dense[rows]])
    root_weights = np.sqrt(examples.weights[rows]).astype(np.float32)

    dual = np.zeros_like(root_weights)
    residual = root_weights * examples.targets[rows].astype(np.float32)
    direction = residual.copy()
    norm = np.square(residual).sum(0)
    for _ in range(ITERATIONS):
        weighted = root_weights * direction
        product = root_weights * (sparse @ (transposed @ weighted) + dense @ (dense.T @ weighted)) + penalty * direction
        step = norm / ((direction * product).sum(0) + 1e-20)
        dual += step * direction
        residual -= step * product
        previous_norm, norm = norm, np.square(residual).sum(0)
        direction = residual + norm / (previous_norm + 1e-20) * direction
    dual *= root_weights
    save(examples.inputs.keys[columns], transposed @ dual, dense.T @ dual, path)


def save(keys: np.ndarray, sparse_weights: np.ndarray, dense_weights: np.ndarray, path: Path) -> None:
    """The first row of dense_weights is the bias."""
    class_count = dense_weights.shape[1]
    slot_count = int(len(keys) / LOAD_FACTOR)
    # The keys are sorted, so linear probing is a running maximum. It does not wrap: a key past the end is dropped.
    home_slots = (keys.astype(np.uint64) * np.uint64(slot_count) >> np.uint64(32)).astype(np.int64)
    slots = np.maximum.accumulate(home_slots - np.arange(len(keys))) + np.arange(len(keys))
    fits = slots < slot_count
    scales = np.abs(sparse_weights).max(1) / 127 + 1e-12
    table = np.zeros(slot_count, SPARSE_ROW)
    table["key"][slots[fits]] = keys[fits]
    table["scale"][slots[fits]] = scales[fits]
    table["weights"][slots[fits], :class_count] = np.round(sparse_weights / scales[:, None])[fits]
    layers = np.pad(dense_weights, ((0, 0), (0, LAYER_WIDTH - class_count))).astype("<f4")
    content = np.uint64(len(layers) - 1).tobytes() + layers.tobytes() + table.tobytes()
    path.write_bytes(hashlib.sha256(content).digest()[:8] + content)
