"""Whole-process CPU time of pairwise runs on simulated genes, and their lnL against codeml's.

python tests/benchmarks/pairs.py                 every input; codeml needs several minutes
python tests/benchmarks/pairs.py large --alone   one input, without codeml
python tests/benchmarks/pairs.py --keep FOLDER   keeps the files, and reuses codeml's from there
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import PYCODEML, measure

sys.path.insert(0, str(Path(__file__).parents[1]))

# runmode, data sets, sequences, codons, mean branch length
INPUTS = {
    "small": (-2, 1, 12, 300, 0.05),
    "large": (-2, 1, 100, 150, 0.05),
    "saturated": (-2, 1, 20, 300, 1.0),
    "ndata": (-2, 300, 2, 300, 0.3),
    "bayes-small": (-3, 1, 5, 300, 0.05),
    "bayes-large": (-3, 1, 12, 300, 0.05),
}
CONTROL = (
    "seqfile = genes.phy\noutfile = mlc\nseqtype = 1\nCodonFreq = 2\nmodel = 0\nNSsites = 0\n"
    "icode = 0\nfix_kappa = 0\nkappa = 2\nfix_omega = 0\nomega = 0.4\nfix_alpha = 1\nalpha = 0\n"
)


def write_inputs(folder, runmode, n_datasets, n_sequences, n_codons, length):
    import genes

    random, blocks = np.random.default_rng(1), []
    for _ in range(min(n_datasets, 20)):
        newick = f"(s1:0,s2:{random.exponential(2 * length) + 0.01:.4f});"
        if n_sequences > 2:
            newick = genes.random_newick(random, n_sequences, length, mark="")
        fasta = genes.simulate(random, newick, n_codons, (0.7, 0.3), ((0.1,), (0.8,)))
        blocks.append(f"{n_sequences} {3 * n_codons}\n{fasta.replace('>', '')}\n")
    folder.mkdir(parents=True)
    (folder / "genes.phy").write_text("".join(blocks[i % len(blocks)] for i in range(n_datasets)))
    (folder / "codeml.ctl").write_text(f"{CONTROL}runmode = {runmode}\nndata = {n_datasets}\n")


def compare(name, base, alone):
    from paml import CODEML, log_likelihoods

    ours, theirs = base / name / "pycodeml", base / name / "codeml"
    for folder in (ours, theirs):
        if not folder.exists():
            write_inputs(folder, *INPUTS[name])
    seconds, _ = measure([PYCODEML], ours)
    line = f"{name:12} pycodeml {seconds:6.2f} s"
    if not alone:
        record = theirs / "seconds"
        if not record.exists():
            record.write_text(str(measure([CODEML], theirs)[0]))
        slow = float(record.read_text())
        gains = np.subtract(*(log_likelihoods((at / "mlc").read_text()) for at in (ours, theirs)))
        line += f"  codeml {slow:7.2f} s  {slow / seconds:4.0f}x"
        line += f"  lnL gain from {gains.min():.6f} to {gains.max():.6f}"
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", default=list(INPUTS))
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names:
            compare(name, options.keep or Path(scratch), options.alone)


if __name__ == "__main__":
    main()
