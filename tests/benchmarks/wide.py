"""The main analyses on real and simulated genes of every shape, against the fastest peer.

python tests/benchmarks/wide.py                      all rows; the real genes need ../shared
python tests/benchmarks/wide.py --match "COXI M0"    some
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import peak
import peers
from contest import HEADINGS, contest, print_headings, print_row, write_control
from shared import SHARED
from simulated import Shape
from study_genes import StudyGene, published

from codeml_like.analyses.first_guess import first_guess

IN_CODEML = {
    "M0": {},
    "M1a M2a": {"NSsites": "1 2"},
    "M8": {"NSsites": 8, "ncatG": 10},
    "branch": {"model": 2},
    "A": {"model": 2, "NSsites": 2},
    "CmC": {"model": 3, "NSsites": 2, "ncatG": 3},
}
# against_hyphy.py has the peer of Dual and RELAX. The others have none.
OUR_OWN = {
    "Dual": {"models": "Dual(3x3)", "CodonFreq": "F3x4MG", "hkyREV": 1},
    "RELAX": {"models": "RELAX_null RELAX", "CodonFreq": "CF3x4MG", "hkyREV": 1},
    "RaMoSS": {"models": "RaMoSS"},
    "load": {"models": "M0 M0wDT", "analysis": "load"},
    "bootstrap": {"models": "A_null A", "analysis": "parametric-bootstrap", "replicates": 20},
    "Goldman-Cox": {"models": "HKY+G", "seqtype": 0, "analysis": "goldman-cox"},
}
GENES = {
    "mtDNA": ("M0",),
    "ENCenv": ("M0", "M1a M2a", "branch", "A", *OUR_OWN),
    "HepatitisD": ("M0", "CmC"),
    "COXI": ("M0", "A"),
    "camelid": ("M0",),
    "InfluenzaA": ("M0",),
    "HIV_RT": ("M0",),
    Shape(4, 50): ("M0", "M8"),
    Shape(4, 50_000): ("M0", "M1a M2a"),
    Shape(12, 500, mean_length=0.005): ("M0", "M8"),
    Shape(12, 500, mean_length=1.5): ("M0", "A"),
    Shape(12, 500, gaps=0.3): ("M0", "A"),
    Shape(200, 50): ("M0",),
    Shape(12, 50_000): ("M0",),
    Shape(2000, 50): ("M0",),
}


def lay_out(source, folder, keys):
    (folder / "gene.fasta").write_text(source.fasta)
    (folder / "gene.nwk").write_text(re.sub(r":[\d.]+", "", source.newick.strip()) + "\n")
    common = {"seqfile": "gene.fasta", "treefile": "gene.nwk", "outfile": "mlc", "seqtype": 1}
    common |= {"CodonFreq": 2, "icode": source.icode, "model": 0, "cleandata": 0, "verbose": 0}
    if "models" in keys:
        del common["model"]
    write_control(folder, common | keys)


def without_partial_codons(source):
    """IQ-TREE takes a codon with one unknown base for a gap, so all programs get gaps."""

    def whole(codon):
        return codon[0] if set(codon[0]) <= set("ACGT") else "---"

    lines = source.fasta.splitlines(keepends=True)
    lines[1::2] = (re.sub("...", whole, line) for line in lines[1::2])
    return source._replace(fasta="".join(lines))


def name_of(gene):
    if isinstance(gene, str):
        return gene
    kinds = {"shallow": gene.mean_length < 0.02, "deep": gene.mean_length > 1, "gappy": gene.gaps}
    return " ".join(["simulated", *(kind for kind, is_so in kinds.items() if is_so)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="a pattern for 'GENE ANALYSIS'")
    parser.add_argument("--limit", type=int, default=90, help="CPU seconds that a peer may take")
    options = parser.parse_args()
    print_headings(("Gene", "Taxa x codons", "Analysis"), (*HEADINGS, "Share of peak"))
    for gene, analyses in GENES.items():
        analyses = [a for a in analyses if re.search(options.match, f"{name_of(gene)} {a}")]
        if not analyses or (isinstance(gene, str) and not SHARED.exists()):
            continue
        source = published(gene) if isinstance(gene, str) else StudyGene(*gene.simulate())
        source = without_partial_codons(source)
        alignment, tree = source.read()
        for analysis in analyses:
            rivals, share = peers.BOTH_METHODS * (analysis in IN_CODEML), ""
            if analysis == "M0":
                made = genes.make_gene(alignment, tree)
                frequencies = made.matrix.rates(first_guess(made)).frequencies
                rivals = peers.for_one_ratio(source.icode, frequencies)
                share = f"{peak.rate(made) / peak.peak():.0%}"
            with tempfile.TemporaryDirectory() as scratch:
                lay_out(source, Path(scratch), (IN_CODEML | OUR_OWN)[analysis])
                cells = contest(Path(scratch), rivals, options.limit)
            size = f"{tree.n_tips} x {alignment.n_sites}"
            print_row(name_of(gene), size, analysis, *cells, share)


if __name__ == "__main__":
    main()
