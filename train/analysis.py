"""Text analysis, done by the product's Go code."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from train.data import Row

PLAIN, STOP, CHARACTER, PAIR = range(4)


@dataclass
class Bags:
    """How often each word occurs in each text."""

    counts: csr_matrix
    words: list[Row]

    def list_terms(self) -> np.ndarray:
        return np.array([word["Term"] for word in self.words], dtype=np.uint32)


class Analyzer:
    def __init__(self, work_directory: Path) -> None:
        self.binary = work_directory / "analyze"
        subprocess.run(["go", "build", "-o", self.binary, "./analyze"], cwd=Path(__file__).parent, check=True)

    def run(self, arguments: list[str], values: Iterable[Any]) -> bytes:
        lines = "".join(json.dumps(value) + "\n" for value in values).encode()
        return subprocess.run([self.binary, *arguments], input=lines, stdout=subprocess.PIPE, check=True).stdout

    def parse_skills(self, skills: list[Row]) -> list[Row]:
        rows = ({"name": skill["name"], "text": skill["text"]} for skill in skills)
        return [json.loads(line) for line in self.run(["parts"], rows).split(b"\n")[:-1]]

    def count_terms(self, texts: list[str]) -> Bags:
        header, numbers = self.run(["terms"], texts).split(b"\n", 1)
        words, stream = json.loads(header), np.frombuffer(numbers, dtype="<i4")
        starts = np.zeros(len(texts) + 1, dtype=np.int64)
        for text in range(len(texts)):
            starts[text + 1] = starts[text] + stream[starts[text]] + 1
        ids = np.delete(stream, starts[:-1])
        counts = csr_matrix((np.ones(len(ids), np.float32), ids, starts - np.arange(len(starts))), (len(texts), len(words)))
        counts.sum_duplicates()
        return Bags(counts, words)
