"""CPU seconds and memory, on one thread, of whole runs of MISFITS and the Goldman-Cox test.

The first is on the mitochondrial genomes of five primates; the others are on simulated data.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import adequacy_data
import genes
import numpy as np
from timing import PYCODEML, measure

PRIMATES = "((((chimpanzee,bonobo),human),gorilla),orangutan);"


def run(title, fasta, newick, model, replicates):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sites.fasta").write_text(fasta)
        (folder / "tree.nwk").write_text(newick)
        (folder / "codeml.ctl").write_text(
            "seqfile = sites.fasta\ntreefile = tree.nwk\noutfile = out\nseqtype = 0\n"
            f"models = {model}\nanalysis = misfits goldman-cox\nreplicates = {replicates}\n"
        )
        seconds, megabytes = measure([PYCODEML, "run", "--threads", "1"], folder)
        (result,) = json.loads((folder / "out.json").read_text())["datasets"]
    (misfits,), (cox,) = result["misfits"], result["goldman_cox"]
    print(
        f"{title}, {model}, {replicates} replicates: {seconds:.1f} s, {megabytes:.0f} MB; "
        f"m = {misfits['extra_substitutions']}, p = {misfits['p_value']}, "
        f"{misfits['infeasible']} infeasible, {misfits['rearranged']} rearranged, "
        f"{cox['failed']} failed; Goldman-Cox p = {cox['p_value']:.3g}",
        flush=True,
    )


def feasible_data(n_tips):
    """With so little change that a matching exists, and many branches are open to interchanges."""
    random = np.random.default_rng(1)
    while True:
        newick = genes.random_newick(random, n_tips, 1e-9, mark="").replace(":0.001", ":0.0003")
        fasta = adequacy_data.fasta(adequacy_data.simulate(random, newick, 10_000))
        if adequacy_data.check(adequacy_data.site_data(fasta), newick, "GTR+G", 1).misfits.overall:
            return fasta, newick


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("primates", type=Path, help="primates5-mtgenome.fasta")
    parser.add_argument("--replicates", type=int, default=1000)
    options = parser.parse_args()
    run("5 primates", options.primates.read_text(), PRIMATES, "GTR+I+G", options.replicates)
    for n_tips in (20, 40, 80):
        run(f"{n_tips} x 10,000", *feasible_data(n_tips), "GTR+G", max(1, options.replicates // 50))


if __name__ == "__main__":
    main()
