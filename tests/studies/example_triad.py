"""Simulates ctl_examples/data/two_epochs.fasta again."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from reference import general_markov as markov
from scipy.linalg import expm

DATA = Path(__file__).resolve().parents[2] / "ctl_examples" / "data"

random = np.random.default_rng(1)
matrices = [expm(markov.random_rates(random, 4, length)) for length in (0.15, 0.2)]
states = markov.draw_states(random, np.full(4, 0.25), [*matrices, markov.two_epochs(0.7)], 1500)
(DATA / "two_epochs.fasta").write_text(markov.fasta(states))
