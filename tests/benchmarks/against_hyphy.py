"""Whole-process CPU time and lnL of pycodeml and Debian's HyPhy, on one thread. It needs ../shared.

python tests/benchmarks/against_hyphy.py                       three genes, two analyses each
python tests/benchmarks/against_hyphy.py --match bglobin       one gene
python tests/benchmarks/against_hyphy.py --match "adh RELAX"   one row
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from peers import HYPHY_SETTINGS, find_hyphy
from shared import SHARED
from timing import PYCODEML, measure, typical

DATA = SHARED / "data/hyphy"
RATE_ANALYSIS = "/usr/share/hyphy/TemplateBatchFiles/dNdSRateAnalysis.bf"
# RELAX's test branches are these clades with their stems, spelt as in the tree files.
TEST_CLADES = {
    "bglobin": "((duck,chicken),(xenlaev,xentrop))",  # 7 of 31 branches
    "adh": "((Yak,(mel,(sim,ma))),ere)",  # 9 of 43
    "flavNS5": "(KADAM,(MEABAN,(SAUMAREZRE,TYULENIY)))",  # 7 of 33
}
DUAL_ANSWERS = (
    "gene.fasta",
    "1",  # Universal code
    "plain.nwk",
    "1",  # branch lengths from the Codon Model
    "3",  # MG94xREV
    "2",  # Run Custom
    "4",  # Dual
    "d",  # and no other model
    "3",  # Independent Discrete
    "1",  # Default initial values
    "3",  # synonymous classes
    "3",  # nonsynonymous classes
    "dual.txt",
)
RELAX_ARGUMENTS = (
    "relax --alignment gene.fasta --tree labelled.nwk --test Test --models Minimal --rates 3 "
    "--srv No --kill-zero-lengths No --output relax.json"
)


def lay_out(gene, folder):
    rows = map(str.split, (DATA / f"{gene}.phy").read_text().strip().splitlines()[1:])
    (folder / "gene.fasta").write_text("".join(f">{name}\n{bases}\n" for name, bases in rows))
    tree = (DATA / f"{gene}.nwk").read_text().strip().splitlines()[-1]
    clade = TEST_CLADES[gene]
    if clade not in tree:
        sys.exit(f"The tree of {gene} lacks {clade}")
    labelled = re.sub(r"\w+|\)", r"\g<0>{Test}", clade)
    (folder / "plain.nwk").write_text(tree + "\n")
    (folder / "labelled.nwk").write_text(tree.replace(clade, labelled) + "\n")


def hyphy_dual(hyphy, folder):
    answers = "\n".join(DUAL_ANSWERS) + "\n"
    seconds, _ = measure([hyphy, *HYPHY_SETTINGS, RATE_ANALYSIS], folder, answers)
    row = re.search(r"\| Dual Variable Rates \| *(\S+)", (folder / "dual.txt").read_text())
    return seconds, [float(row[1])]


def hyphy_relax(hyphy, folder):
    seconds, _ = measure([hyphy, *HYPHY_SETTINGS, *RELAX_ARGUMENTS.split()], folder)
    fits = json.loads((folder / "relax.json").read_text())["fits"]
    return seconds, [fits[name]["Log Likelihood"] for name in ("RELAX null", "RELAX alternative")]


# How to run HyPhy, and our keys for the same fits.
ANALYSES = {
    "Dual(3x3)": (hyphy_dual, "treefile = plain.nwk\nCodonFreq = F3x4MG\nmodels = Dual(3x3)\n"),
    "RELAX pair": (
        hyphy_relax,
        "treefile = labelled.nwk\nCodonFreq = CF3x4MG\nmodels = RELAX_null RELAX\n",
    ),
}


def run_pycodeml(keys, folder):
    common = "seqfile = gene.fasta\noutfile = mlc\nseqtype = 1\nhkyREV = 1\n"
    (folder / "codeml.ctl").write_text(common + keys)
    seconds, _ = typical([PYCODEML, "run", "--threads", "1", "codeml.ctl"], folder)
    fits = json.loads((folder / "mlc.json").read_text())["datasets"][0]["fits"]
    return seconds, [fit["lnL"] for fit in fits]


def listed(numbers):
    return ", ".join(f"{round(number, 3) + 0:.3f}" for number in numbers)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--match", default="", help="a pattern for 'GENE ANALYSIS'")
    options = parser.parse_args()
    cases = [(gene, analysis) for gene in TEST_CLADES for analysis in ANALYSES]
    cases = [case for case in cases if re.search(options.match, " ".join(case))]
    hyphy = find_hyphy()
    if not hyphy or not cases or not DATA.is_dir():
        sys.exit("This needs Debian's hyphy-pt, ../shared and at least one case.")

    print("| gene | fits | HyPhy s | pycodeml s | ratio | HyPhy lnL | pycodeml lnL | lnL gain |")
    print("|---|---" + "|--:" * 6 + "|", flush=True)
    for gene, analysis in cases:
        run_hyphy, keys = ANALYSES[analysis]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            lay_out(gene, folder)
            slow, theirs = run_hyphy(hyphy, folder)
            fast, ours = run_pycodeml(keys, folder)
        gains = [a - b for a, b in zip(ours, theirs, strict=True)]
        print(
            f"| {gene} | {analysis} | {slow:.1f} | {fast:.2f} | {slow / fast:.0f} "
            f"| {listed(theirs)} | {listed(ours)} | {listed(gains)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
