"""Draws docs/speed.png from the tables of docs/performance.md.

python tests/benchmarks/plot.py
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[2] / "docs"
# By the first heading of a table: its label, and the headings of our time and the peer's.
SERIES = {
    "Case": ("Reference cases, against codeml as given", "pycodeml s", "codeml s"),
    "Gene": ("Genes of every shape, against the fastest peer", "Drop-in s", "Peer s"),
    "Setting": ("Rarer options, against codeml's better method", "Drop-in s", "Peer s"),
}


def tables():
    for paragraph in (DOCS / "performance.md").read_text().split("\n\n"):
        if paragraph.startswith("|"):
            headings, _, *rows = (
                [cell.strip() for cell in line.split("|")[1:-1]] for line in paragraph.splitlines()
            )
            yield headings[0], [dict(zip(headings, row, strict=True)) for row in rows]


def main():
    figure = Figure((7, 5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log", "yscale": "log"})
    for number, (first, rows) in enumerate(table for table in tables() if table[0] in SERIES):
        label, ours, theirs = SERIES[first]
        rows = [row for row in rows if row[theirs]]
        x = np.array([float(row[ours]) for row in rows])
        y = np.array([float(row[theirs].removeprefix("over ")) for row in rows])
        stopped = np.array([row[theirs].startswith("over") for row in rows])
        axes.scatter(x[~stopped], y[~stopped], 22, f"C{number}", label=label)
        axes.scatter(x[stopped], y[stopped], 26, "none", marker="^", edgecolors=f"C{number}")
    axes.scatter(
        [], [], 26, "none", marker="^", edgecolors="grey", label="The peer was stopped here"
    )
    for ratio in (1, 10, 100, 1000):
        axes.plot([0.1, 30], [0.1 * ratio, 30 * ratio], color="0.8", linewidth=0.8, zorder=0)
        axes.text(0.102, 0.115 * ratio, f"{ratio}x", color="0.4")
    axes.set(xlim=(0.1, 30), ylim=(0.03, 1000))
    axes.set(xlabel="pycodeml, CPU seconds", ylabel="Peer, CPU seconds")
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(DOCS / "speed.png", dpi=110)


if __name__ == "__main__":
    main()
