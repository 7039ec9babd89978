"""CPU time of whole runs on simulated proteins, against codeml.

codeml is stopped after --limit CPU seconds, and the gain is then a lower bound.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import PYCODEML, measure

sys.path.insert(0, str(Path(__file__).parents[1]))
import proteins
from paml import CODEML, log_likelihoods

GAMMA = {"fix_alpha": 0, "alpha": 0.5, "ncatG": 4}
# Sequences, sites and keys. method = 1 is codeml's faster way on large trees.
CASES = {
    "gamma-small": (12, 300, {"model": 2, **GAMMA}),
    "gamma-large": (100, 1000, {"model": 2, **GAMMA}),
    "gamma-large-method1": (100, 1000, {"model": 2, "method": 1, **GAMMA}),
    "revaa-small": (8, 300, {"model": 9}),
    "revaa-large": (40, 3000, {"model": 9, "method": 1}),
    "pairs-small": (50, 300, {"model": 2, "runmode": -2}),
    "pairs-huge": (2000, 300, {"model": 2, "runmode": -2}),
    "pairs-F-large": (600, 300, {"model": 3, "runmode": -2}),
    "pairs-F-long": (120, 3000, {"model": 3, "runmode": -2}),
    "pairs-close": (1500, 300, {"model": 2, "runmode": -2}),
    "pairs-F-close": (750, 300, {"model": 3, "runmode": -2}),
}
# codeml needs just over 10 s for these.
CASES |= {
    f"pairs-{model}{'-gamma' * bool(alpha)}": (
        380 if alpha else 420,
        300,
        {"model": model, "alpha": alpha, "runmode": -2},
    )
    for model in range(4)
    for alpha in (0, 0.5)
}


def run(name, limit, folder):
    n_sequences, n_sites, keys = CASES[name]
    random, matrix = np.random.default_rng(1), proteins.invented_matrix()
    tree = proteins.random_tree(n_sequences, random, 0.003 if name.endswith("close") else 0.05)
    sequences = proteins.simulate(tree, *matrix, n_sites, random, (0.1, 0.5, 1.0, 2.4))
    proteins.write_inputs(folder, tree, sequences, matrix, verbose=0, **keys)
    figures = []
    for command in ([PYCODEML], ["sh", "-c", f"ulimit -t {limit}; {CODEML}; true"])[
        : 1 + bool(limit)
    ]:
        seconds = measure(command, folder)[0]
        fits = [] if "runmode" in keys else log_likelihoods((folder / "mlc").read_text())
        figures.append((seconds, "".join(f" (lnL {value:.3f})" for value in fits)))
    line = f"{name}, {n_sequences} x {n_sites}: {figures[0][0]:.2f} s{figures[0][1]}"
    for seconds, fit in figures[1:]:
        over = "over " * (seconds > 0.97 * limit)
        line += f"; codeml {over}{seconds:.1f} s{fit}; gain {over}{seconds / figures[0][0]:.0f}"
    print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--limit", type=int, default=3600, help="0 leaves codeml out")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as place:
            run(case, options.limit, Path(place))
