"""Sentence vectors from the pretrained teachers, cached on disk."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_LARGE = "sentence-transformers/all-mpnet-base-v2"  # more accurate, and eight times slower
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH_TOKENS = 2048


def encode(teacher: str, texts: list[str], cache: Path, max_tokens: int = 64) -> torch.Tensor:
    """One unit vector per text."""
    key = hashlib.sha256("\0".join([teacher, str(max_tokens), *texts]).encode()).hexdigest()[:16]
    path = cache / f"teacher-{key}.npy"
    if not path.exists():
        np.save(path, run_teacher(teacher, texts, max_tokens).half().numpy())
    return torch.from_numpy(np.load(path)).float()


@torch.inference_mode()
def run_teacher(teacher: str, texts: list[str], max_tokens: int) -> torch.Tensor:
    tokens = AutoTokenizer.from_pretrained(teacher)(texts, truncation=True, max_length=max_tokens)["input_ids"]
    model = AutoModel.from_pretrained(teacher, dtype=torch.bfloat16).eval()
    # Texts of one length need no padding, and so no mask.
    by_length: dict[int, list[int]] = {}
    for row, ids in enumerate(tokens):
        by_length.setdefault(len(ids), []).append(row)
    vectors = torch.zeros(len(texts), model.config.hidden_size)
    for length, rows in by_length.items():
        for batch in torch.tensor(rows).split(BATCH_TOKENS // length):
            states = model(torch.tensor([tokens[row] for row in batch])).last_hidden_state
            vectors[batch] = states.float().mean(1)
    return torch.nn.functional.normalize(vectors)


def list_word_pieces(teacher: str) -> list[str]:
    """The teacher's word pieces, most frequent first."""
    ids = AutoTokenizer.from_pretrained(teacher).get_vocab()
    return sorted(ids, key=ids.__getitem__)
