"""CPU time of `pycodeml yn00` and of PAML's yn00, as whole processes, on simulated genes.

python tests/benchmarks/yn00.py [--all]     --all adds a task that takes PAML minutes
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from timing import PYCODEML, measure, typical

from codeml_like.data.genetic_code import CODONS, genetic_code

# Data sets, sequences, codons and `weighting`.
TASKS = [(1, 10, 300, 0), (1, 200, 500, 0), (1, 60, 500, 1), (300, 2, 300, 0)]
LONG_TASK = (1, 200, 500, 1)
SENSE = [CODONS[codon] for codon in genetic_code(0).sense]


def gene(rng, n_sequences, n_codons):
    """Each sequence descends from an earlier one, by changes mostly at third positions."""
    sequences = [rng.choices(SENSE, k=n_codons)]
    while len(sequences) < n_sequences:
        codons = list(rng.choice(sequences))
        for site in rng.choices(range(n_codons), k=n_codons // 10):
            position, old = rng.choice((0, 1, 2, 2, 2, 2)), codons[site]
            new = old[:position] + rng.choice("TCAG") + old[position + 1 :]
            codons[site] = new if new in SENSE else old
        sequences.append(codons)
    rows = (f"s{number}  {''.join(codons)}\n" for number, codons in enumerate(sequences))
    return f"{n_sequences} {3 * n_codons}\n{''.join(rows)}"


def main():
    paml = shutil.which("yn00", path="/usr/lib/paml/bin") or shutil.which("yn00")
    print("| Data sets | Sequences x codons | `weighting` | yn00 | pycodeml | Ratio |")
    for count, n_sequences, n_codons, weighting in TASKS + [LONG_TASK] * ("--all" in sys.argv):
        rng = random.Random(1)
        with tempfile.TemporaryDirectory() as folder:
            genes = (gene(rng, n_sequences, n_codons) for _ in range(count))
            Path(folder, "genes.phy").write_text("".join(genes))
            Path(folder, "yn00.ctl").write_text(
                f"seqfile = genes.phy\noutfile = yn\nndata = {count}\nweighting = {weighting}\n"
            )
            ours, theirs = typical([PYCODEML, "yn00"], folder)[0], measure([paml], folder)[0]
        print(
            f"| {count:,} | {n_sequences} x {n_codons} | {weighting} | {theirs:.2f} | {ours:.2f} "
            f"| {theirs / ours:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
