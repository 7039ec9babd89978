"""Simulated genes of any size, with omega varying among sites."""

import re
from typing import NamedTuple

import genes
import numpy as np

import codeml_like as cl

TRUTH = {"kappa": 2.5, "proportions": [0.5, 0.3, 0.16, 0.04], "omegas": [0.02, 0.2, 0.8, 2.5]}


class Shape(NamedTuple):
    n_tips: int
    n_sites: int
    mean_length: float = 0.1
    gaps: float = 0.0  # about this share of each sequence is missing, in runs

    def simulate(self, seed=0):
        """FASTA, and Newick without lengths, with one branch marked."""
        random = np.random.default_rng([seed, self.n_tips, self.n_sites])
        newick = genes.random_newick(random, self.n_tips, self.mean_length)
        (alignment,) = cl.simulate(
            tree=newick.replace("#1", ""), model="M3(4)", parameters=TRUTH, codons=self.n_sites
        )
        records = []
        for name, bases in alignment.items():
            runs = (bases[start : start + 30] for start in range(0, len(bases), 30))
            kept = (run if random.random() >= self.gaps else "-" * len(run) for run in runs)
            records.append(f">{name}\n{''.join(kept)}\n")
        return "".join(records), re.sub(r":[\d.]+", "", newick).replace("#1", " #1") + "\n"
