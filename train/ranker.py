"""The network that turns a candidate's features into log-odds, and its file format."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from train.subject_jobs import WEIGHTS, CandidatePools

HIDDEN = 64
MEMBERS = 4
BATCH = 128
DROPOUT = 0.01
REJECTED_WEIGHT = 3.0
UNLABELLED_WEIGHT = 0.05  # beside a rejected skill, another is usually wrong too, but may be right


@dataclass
class Hyperparameters:
    epochs: int
    learning_rate: float
    decay: float
    ranking_weight: float
    min_deviation: float  # keeps standardisation from magnifying a feature that is almost always 0
    prior_shift: float  # added to the output's bias


# prior_shift undoes, on average, the extra weight on requests that need no skill.
SUBJECT_HYPERPARAMETERS = Hyperparameters(epochs=12, learning_rate=5e-3, decay=0.3, ranking_weight=4.0, min_deviation=1e-3, prior_shift=0.7)


@dataclass
class Examples:
    features: torch.Tensor
    present: torch.Tensor
    expected: torch.Tensor
    label_weight: torch.Tensor
    weight: torch.Tensor

    @staticmethod
    def concatenate(parts: "list[Examples]") -> "Examples":
        return Examples(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(Examples)))

    @staticmethod
    def from_pools(pools: CandidatePools) -> "Examples":
        requests, present = pools.requests, pools.indexes >= 0
        expected = pools.build_mask([r.expect for r in requests])
        rejected = pools.build_mask([r.reject or set() for r in requests])
        partial = np.array([r.reject is not None for r in requests])[:, None]
        label_weight = np.where(rejected, REJECTED_WEIGHT, np.where(partial, UNLABELLED_WEIGHT, 1)) * present
        # Among 14,000 skills, one that was not expected may be just as right.
        label_weight *= np.where(np.array([r.category == "registry" for r in requests])[:, None] & ~expected, 0.3, 1)
        weight = np.array([r.weight * WEIGHTS[r.category] for r in requests])
        return Examples(*(torch.tensor(array).float() for array in (pools.features, present, expected, label_weight, weight)))


class Network(nn.Module):
    """Several networks, each one hidden layer beside a linear path. Side by side they are one wider network."""

    def __init__(self, mean: torch.Tensor, standard_deviation: torch.Tensor) -> None:
        super().__init__()
        self.mean, self.standard_deviation = mean, standard_deviation
        self.hidden, self.direct = nn.Linear(len(mean), HIDDEN), nn.Linear(len(mean), MEMBERS)
        self.output = nn.Parameter(torch.randn(MEMBERS, HIDDEN // MEMBERS) / 8)
        nn.init.zeros_(self.direct.weight)
        nn.init.constant_(self.direct.bias, -4)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        standard = (features - self.mean) / self.standard_deviation
        if self.training:
            # A whole pool loses the same features, so that its candidates stay comparable.
            standard = standard * dropout(torch.ones(len(standard), 1, len(self.mean)), DROPOUT)
        by_member = self.hidden(standard).relu() @ torch.block_diag(*self.output).T + self.direct(standard)
        return by_member.movedim(-1, 0)


def compute_loss(logits: torch.Tensor, examples: Examples, batch: torch.Tensor, ranking_weight: float) -> torch.Tensor:
    """Cross-entropy for each candidate, which calibrates; and within each pool, which ranks."""
    expected, weight = examples.expected[batch], examples.weight[batch]
    pointwise = binary_cross_entropy_with_logits(logits, expected.expand_as(logits), examples.label_weight[batch], reduction="none").sum(-1)
    log_probabilities = (logits - 1e4 * (1 - examples.present[batch])).log_softmax(-1)
    ranking = -(log_probabilities - 1e4 * (1 - expected)).logsumexp(-1) * expected.amax(1)
    return ((pointwise + ranking_weight * ranking) * weight).mean()


def fit(examples: Examples, rows: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> Network:
    torch.manual_seed(seed)
    chosen = torch.from_numpy(rows)
    sample = examples.features[chosen[::8]][examples.present[chosen[::8]] > 0]
    network = Network(sample.mean(0), sample.std(0).clamp(min=hyperparameters.min_deviation))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=hyperparameters.decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, hyperparameters.learning_rate, total_steps=hyperparameters.epochs * -(-len(chosen) // BATCH)
    )
    for _ in range(hyperparameters.epochs):
        for batch in chosen[torch.randperm(len(chosen))].split(BATCH):
            optimizer.zero_grad()
            compute_loss(network(examples.features[batch]), examples, batch, hyperparameters.ranking_weight).backward()
            optimizer.step()
            schedule.step()
    return network.eval().requires_grad_(False)


def train(examples: Examples, rows: np.ndarray, hyperparameters: Hyperparameters, seed: int, path: Path) -> None:
    """Fit a network on rows, and write it in the format that internal/search/model/network.go reads."""
    network = fit(examples, rows, hyperparameters, seed)
    scale = 1 / network.standard_deviation
    parts = [network.mean, network.direct.weight.mean(0) * scale, network.hidden.bias, network.output.flatten() / MEMBERS]
    parts.append(network.direct.bias.mean()[None] + hyperparameters.prior_shift)
    parts.append((network.hidden.weight * scale).T.flatten())
    path.write_bytes(torch.cat(parts).numpy().astype("<f4").tobytes())
