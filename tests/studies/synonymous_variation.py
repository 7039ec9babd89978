"""The test for synonymous rate variation of Kosakovsky Pond & Muse (2005). It needs ../shared.

python tests/studies/synonymous_variation.py                       all nine alignments
python tests/studies/synonymous_variation.py --match "adh|COXI"    some of them
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.timing import PYCODEML, measure
from shared import SHARED

DATA = SHARED / "data/hyphy"
GENETIC_CODES = {"COXI": 1}
CONTROL = """\
  seqfile = "{alignment}"
  outfile = mlc
  seqtype = 1
    icode = {icode}
CodonFreq = F3x4MG
   hkyREV = 1
   models = Nonsynonymous(3) Dual(3x3)
"""
COLUMNS = (
    "gene", "taxa", "codons", "Nonsynonymous lnL", "Dual lnL", "statistic", "p", "AIC gain",
    "synonymous CV", "nonsynonymous CV", "sites lost", "CPU s",
)  # fmt: skip


def cells_for(alignment, folder, threads):
    """The coefficients of variation are those of the Dual fit."""
    icode = GENETIC_CODES.get(alignment.stem, 0)
    (folder / "codeml.ctl").write_text(CONTROL.format(alignment=alignment, icode=icode))
    seconds, _ = measure([PYCODEML, "run", "--threads", str(threads), "codeml.ctl"], folder)
    (dataset,) = json.loads((folder / "mlc.json").read_text())["datasets"]
    null, dual = dataset["fits"]
    (test,), (support,) = dataset["tests"], dataset["site_support"]
    return (
        alignment.stem,
        len(dataset["sequences"]),
        dataset["n_sites"],
        *(
            f"{fit['lnL']:.2f}{'' if fit['converged'] else ' (unconverged)'}"
            for fit in (null, dual)
        ),
        f"{test['statistic']:.2f}",
        f"{test['p_value']:.2g}",
        f"{null['AIC'] - dual['AIC']:.2f}",
        f"{dual['rate_variation']['synonymous_cv']:.2f}",
        f"{dual['rate_variation']['nonsynonymous_cv']:.2f}",
        len(support["lost"]),
        f"{seconds:.1f}",
    )


def print_row(cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--match", default="", help="a pattern for the names of the genes")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="where to keep each gene's output files")
    options = parser.parse_args()
    alignments = [path for path in DATA.glob("*.nex") if re.search(options.match, path.stem)]
    if not alignments:
        sys.exit("This needs ../shared and at least one gene.")

    print_row(COLUMNS)
    print("|---" + "|--:" * (len(COLUMNS) - 1) + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        # The quick ones come first.
        for alignment in sorted(alignments, key=lambda path: path.stat().st_size):
            folder = (options.folder or Path(scratch)) / alignment.stem
            folder.mkdir(parents=True, exist_ok=True)
            print_row(cells_for(alignment, folder, options.threads))


if __name__ == "__main__":
    main()
