"""A reliability diagram: accuracy of the top skill against its score."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from train.evaluate import Outcome

EDGES = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1.001])


def compute_calibration_curve(outcomes: list[Outcome]) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the mean score and accuracy of each bin, and the expected calibration error."""
    known = [o for o in outcomes if o.ranked and (o.case.get("expect") or o.case.get("none") or "off" in o.case)]
    scores = np.array([o.ranked[0][1] for o in known])
    is_correct = np.array([o.ranked[0][0] in o.case.get("expect", []) for o in known])
    bins = [in_bin for b in range(len(EDGES) - 1) if (in_bin := np.digitize(scores, EDGES) == b + 1).sum() >= 20]
    confidence, accuracy = np.array([scores[b].mean() for b in bins]), np.array([is_correct[b].mean() for b in bins])
    return confidence, accuracy, float(np.average(abs(confidence - accuracy), weights=[b.sum() for b in bins]))


def plot(panels: dict[str, dict[str, list[Outcome]]], path: Path) -> None:
    figure, axes = plt.subplots(1, len(panels), figsize=(4.6 * len(panels), 4.4), sharey=True, layout="constrained")
    for panel, (title, groups) in zip(axes, panels.items(), strict=True):
        panel.plot([0, 1], [0, 1], ":", color="grey")
        for label, outcomes in groups.items():
            confidence, accuracy, error = compute_calibration_curve(outcomes)
            panel.plot(confidence, accuracy, marker="o", markersize=4, label=f"{label} (error {error:.2f})")
            print(f"calibration error, {label}: {error:.3f}")
        panel.set(title=title, xlabel="score of the best skill", xlim=(0, 1), ylim=(0, 1))
        panel.legend(frameon=False, fontsize=9)
    axes[0].set_ylabel("share that were the labelled skill")
    figure.savefig(path, dpi=110)
