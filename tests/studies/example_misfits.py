"""Writes the simulated data of ctl_examples/misfits.ctl."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import adequacy_data
import numpy as np

DATA = Path(__file__).resolve().parents[2] / "ctl_examples" / "data"

random = np.random.default_rng(1)
letters = adequacy_data.simulate(random, adequacy_data.FIVE, 3000, kappa=8)
for shift, row in enumerate(letters):
    row[1000:1030] = np.roll(row[1000:1030], shift)
(DATA / "misaligned.fasta").write_text(adequacy_data.fasta(letters))
(DATA / "five.nwk").write_text(adequacy_data.FIVE + "\n")
