"""Selects the terms that get an embedding, and computes their IDF in the skill corpus."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from train import teacher
from train.analysis import CHARACTER, PAIR, Analyzer
from train.data import Row, get_owner

SIZE = 80_000
FOREIGN = re.compile("[^\x00-\u024f]")
RUSSIAN_WORD = re.compile("▁[а-яё]{3,}")
CHINESE_WORD = re.compile("[\u4e00-\u9fff]{1,2}")


@dataclass
class Vocabulary:
    """Ordered most frequent first, so that a request touches few pages of the file."""

    terms: np.ndarray
    spellings: list[str]
    idf: np.ndarray
    analyzer: Analyzer

    def count_terms(self, texts: list[str]) -> csr_matrix:
        """Each text's weight on each known term: the square root of its count, as in the product."""
        found = self.analyzer.count_terms(texts)
        _, source_columns, target_columns = np.intersect1d(found.list_terms(), self.terms, return_indices=True)
        ones = np.ones(len(target_columns), np.float32)
        return (found.counts @ csr_matrix((ones, (source_columns, target_columns)), (len(found.words), len(self.terms)))).sqrt()


def select_vocabulary(analyzer: Analyzer, skills: list[Row], everyday: list[str]) -> Vocabulary:
    english = [piece for piece in teacher.list_word_pieces(teacher.ENGLISH) if piece.isascii() and piece.isalpha()]
    pieces = teacher.list_word_pieces(teacher.MULTILINGUAL)
    russian = [piece[1:] for piece in pieces if RUSSIAN_WORD.fullmatch(piece)]
    chinese = [piece for piece in pieces if CHINESE_WORD.fullmatch(piece)]
    # The teachers' words come first, so that each stem is spelt as its most frequent word.
    listed = english + russian[:9000] + chinese[:11000]
    found = analyzer.count_terms(listed + [skill["text"] for skill in skills] + everyday)
    present = found.counts.sign()
    in_skills = present[len(listed) : len(listed) + len(skills)]
    is_listed = sum_columns(present[: len(listed)]) > 0
    in_everyday = sum_columns(present[len(listed) + len(skills) :])

    # One author's thousand skills must not make that author's words look common.
    _, owners, sizes = np.unique([get_owner(skill) for skill in skills], return_inverse=True, return_counts=True)
    skill_weights = 1 / np.sqrt(sizes[owners])
    frequency = in_skills.T @ skill_weights / skill_weights.sum()
    by_owner = csr_matrix((np.ones(len(skills)), (owners, np.arange(len(skills))))) @ in_skills
    authors, documents = sum_columns(by_owner.sign()), sum_columns(in_skills)
    # Chinese terms are rare among skills merely because Chinese skills are.
    unspaced = np.array([word["Kind"] in (CHARACTER, PAIR) for word in found.words])
    chinese_fraction = skill_weights[np.asarray(in_skills[:, unspaced].sum(1)).ravel() > 100].sum() / skill_weights.sum()
    frequency[unspaced] = np.minimum(frequency[unspaced] / chinese_fraction, 1)

    priority = np.log1p(documents) * np.minimum(authors, 3) / 3 + 1.4 * np.log1p(in_everyday) + 2 * is_listed
    selected = np.argsort(-priority, kind="stable")[:SIZE]
    selected = selected[np.argsort(-(documents + in_everyday / 10)[selected], kind="stable")]
    idf = np.log(1 + 1 / (frequency[selected] + 1 / len(skills)))
    return Vocabulary(found.list_terms()[selected], [found.words[i]["Surface"] for i in selected], idf, analyzer)


def sum_columns(matrix: csr_matrix) -> np.ndarray:
    return np.asarray(matrix.sum(0)).ravel()
