"""Large fits: time and memory at ten times the taxa or codons, and the gain from threads.

python tests/benchmarks/scale.py [growth] [threads] [jones]

`threads` needs an idle machine, and `jones` needs ../shared and codeml.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import jones as paper
import peers
from contest import print_headings, print_row
from simulated import Shape
from study_genes import StudyGene, published
from timing import PYCODEML, measure
from wide import IN_CODEML, OUR_OWN, lay_out

GROWTH = {
    "M0": (Shape(200, 500), Shape(2000, 500), Shape(200, 5000), Shape(20, 5000), Shape(20, 50_000)),
    "M8": (Shape(200, 500), Shape(2000, 500)),
}
THREADED = (
    ("M0", Shape(200, 5000)),
    ("M0", Shape(2000, 500)),
    ("M0", Shape(20, 50_000)),
    ("M8", Shape(50, 1000)),
    ("A", Shape(100, 1000)),
    ("Dual", Shape(30, 500)),
    ("RELAX", Shape(30, 500)),
    ("RaMoSS", Shape(20, 500)),
)


def run(folder, threads=1):
    """CPU seconds, megabytes and wall seconds."""
    start = time.monotonic()
    cost = measure([PYCODEML, "run", "--threads", str(threads), "codeml.ctl"], folder)
    return *cost, time.monotonic() - start


def prepare(folder, analysis, shape):
    lay_out(StudyGene(*shape.simulate()), folder, (IN_CODEML | OUR_OWN)[analysis])
    return analysis, f"{shape.n_tips} x {shape.n_sites}"


def growth(folder):
    print_headings(("Model", "Taxa x codons"), ("CPU s", "MB"))
    for analysis, shapes in GROWTH.items():
        for shape in shapes:
            labels = prepare(folder, analysis, shape)
            seconds, megabytes, _ = run(folder)
            print_row(*labels, f"{seconds:.1f}", f"{megabytes:.0f}")


def threads(folder):
    print_headings(("Model", "Taxa x codons"), ("One thread s", "Two threads s", "Ratio"))
    for analysis, shape in THREADED:
        labels = prepare(folder, analysis, shape)
        rounds = [[run(folder, count)[2] for count in (1, 2)] for _ in range(3)]
        one, two = map(min, zip(*rounds, strict=True))
        print_row(*labels, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}")


def jones(folder):
    source = published("mtDNA")
    lay_out(source, folder, {"CodonFreq": 5, "models": " ".join(paper.SINGLE + paper.MULTIPLE)})
    ours = run(folder)[0]
    lay_out(source, folder, {"CodonFreq": 5})
    best = peers.fastest(peers.BOTH_METHODS, folder, 3600, 1)
    print(
        f"The eight models of Jones's table 1: {ours:.1f} s, or {ours / best.seconds:.2f} of "
        f"the {best.seconds:.0f} s of M0 in {best.peer}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, threads, jones)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
        print()
