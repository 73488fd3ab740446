"""Draw skillroute beside its peers: chart.py FIGURES IMAGE, from what bench/speed -json wrote."""

import json
import sys
from pathlib import Path

from matplotlib import pyplot, ticker

# Milliseconds by library size. These come with the data set, from two cores of another machine.
QUOTED = {
    "Skill Radar (quoted)": {50: 102, 300: 289, 1000: 821},
    "Roster, MCP draft (quoted)": {300: 2.9, 1000: 4.2, 14090: 19},
}
# Each line's label, its row in the figures, and its colour.
PANELS = {
    "A whole process": [
        ("Skill Radar (quoted)", "Skill Radar (quoted)", "#c0392b"),
        ("skillroute route", "`route`", "#1558d6"),
        ("An empty Go program", "An empty Go program", "#777777"),
    ],
    "A request to a running program": [
        ("SQLite FTS5", "SQLite FTS5", "#d98e04"),
        ("Roster, MCP draft (quoted)", "Roster, MCP draft (quoted)", "#c0392b"),
        ("skillroute, MCP draft", "MCP `draft`", "#63a4ff"),
        ("skillroute, Go", "skillroute", "#1558d6"),
        ("tantivy", "tantivy", "#2e8b57"),
        ("bm25s", "bm25s", "#8e5ea2"),
    ],
}


def main() -> None:
    figures = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")) | QUOTED
    figure, panels = pyplot.subplots(1, len(PANELS), figsize=(10, 4), layout="constrained")
    for panel, (title, lines) in zip(panels, PANELS.items(), strict=True):
        for label, row, colour in lines:
            points = sorted((int(size), milliseconds) for size, milliseconds in figures[row].items())
            panel.plot(*zip(*points, strict=True), "o:" if row in QUOTED else "o-", label=label, color=colour, markersize=4)
        panel.set(title=title, xlabel="Skills", ylabel="Milliseconds", xscale="log", yscale="log")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        panel.grid(alpha=0.25)
        panel.legend(fontsize=8, frameon=False)
    figure.savefig(sys.argv[2], dpi=110)


if __name__ == "__main__":
    main()
