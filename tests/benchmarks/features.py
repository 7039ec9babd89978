"""Each of codeml's rarer options for codons, on a small and a large simulated gene.

python tests/benchmarks/features.py                    all of them
python tests/benchmarks/features.py --match clock      some

aaDist needs ../shared for its distances. Pairs, amino acids, tree searches and yn00 have
benchmarks of their own, beside this one.
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
from contest import HEADINGS, contest, print_headings, print_row, write_control
from peers import BOTH_METHODS
from shared import SHARED

SMALL = (4, 60)  # taxa and codons
# The large size is one that keeps codeml busy for more than ten seconds.
LARGE, MEDIUM, SHORT = (16, 400), (9, 250), (5, 120)
FEATURES = {
    "CodonFreq = 6": LARGE,
    "CodonFreq = 7": LARGE,
    "estFreq = 1": LARGE,
    "CodonFreq = 7, estFreq = 1": MEDIUM,
    "aaDist = 1": LARGE,
    "aaDist = -2": LARGE,
    "aaDist = 7": LARGE,
    **{f"NSsites = {number}": SHORT for number in (4, 5, 6, 9, 10, 11, 12, 13)},
    "model = 2, NSsites = 3": MEDIUM,
    "fix_alpha = 0, alpha = 0.5": MEDIUM,
    **{f"Mgene = {number}": LARGE for number in (0, 1, 4)},
    "clock = 1": (24, 400),
    "clock = 2": (24, 400),
    "fix_blength = 3, NSsites = 2": LARGE,
    "getSE = 1": LARGE,
    "RateAncestor = 1, verbose = 2": LARGE,
    "ndata = 4": MEDIUM,
}


def lay_out(folder, feature, n_taxa, n_codons):
    keys = {"CodonFreq": "2", "model": "0", "ncatG": "4", "omega": "0.4", "verbose": "0"}
    keys |= dict(setting.split(" = ") for setting in feature.split(", "))
    if int(keys.get("NSsites", 0)) > 3:
        keys["ncatG"] = "5" if keys["NSsites"] == "4" else "10"
    random = np.random.default_rng([n_taxa, n_codons])
    newick = genes.random_newick(random, n_taxa, 0.15)
    data = ""
    for _ in range(int(keys.get("ndata", 1))):
        fasta = genes.simulate(random, newick, n_codons, [0.6, 0.3, 0.1], [[0.05], [0.6], [3]])
        rows = fasta.replace(">", "").split()
        option = f" G\nG 2 {n_codons // 2} {n_codons - n_codons // 2}" * ("Mgene" in keys)
        data += f"{n_taxa} {3 * n_codons}{option}\n"
        data += "".join(f"{name}  {row}\n" for name, row in zip(rows[::2], rows[1::2], strict=True))
    if "clock" in keys:
        newick = rooted(newick)
    if keys.get("clock") == "2":
        # codeml gives unlabelled branches a wrong rate.
        newick = re.sub(r"(?<!#1):", " #0:", newick)
    elif keys["model"] == "0":
        newick = newick.replace("#1", "")
    (folder / "gene.phy").write_text(data)
    (folder / "gene.nwk").write_text(f"{n_taxa} 1\n{newick.replace('#1', ' #1')}\n")
    keys = {"seqfile": "gene.phy", "treefile": "gene.nwk", "outfile": "mlc", "seqtype": 1} | keys
    write_control(folder, keys)
    if "aaDist" in keys:
        for name in ("grantham.dat", "miyata.dat", "OmegaAA.dat"):
            shutil.copy(SHARED / "data" / "paml" / name, folder)


def rooted(newick):
    """Between the first group of the outermost brackets and the other two."""
    depths = np.cumsum([(character == "(") - (character == ")") for character in newick])
    comma = next(i for i, character in enumerate(newick) if character == "," and depths[i] == 1)
    return f"{newick[: comma + 1]}({newick[comma + 1 : -2]}):0.01);"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="a pattern for the settings")
    parser.add_argument("--limit", type=int, default=30, help="CPU seconds that codeml may take")
    options = parser.parse_args()
    print_headings(("Setting", "Taxa x codons"), HEADINGS)
    for feature, large in FEATURES.items():
        for size in (SMALL, large) if re.search(options.match, feature) else ():
            with tempfile.TemporaryDirectory() as scratch:
                lay_out(Path(scratch), feature, *size)
                cells = contest(Path(scratch), BOTH_METHODS, options.limit)
            print_row(f"`{feature}`", f"{size[0]} x {size[1]}", *cells)


if __name__ == "__main__":
    main()
