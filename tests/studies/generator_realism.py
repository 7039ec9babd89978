"""How closely the mutation-selection generator resembles the real genes in ../shared/data."""

import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
from shared import SHARED

from codeml_like.analyses.job import Dataset, Job, Simulation
from codeml_like.analyses.run import run_job
from codeml_like.models.catalogue import choose_model

GENES = (
    ("mammal mtDNA, published constants", "paml/mtCDNAmam.nuc", "paml/mtCDNAmam.trees", 1),
    ("mammal mtDNA", "paml/mtCDNAmam.nuc", "paml/mtCDNAmam.trees", 1),
    ("beta-globin", "hyphy/bglobin.phy", "hyphy/bglobin.nwk", 0),
    ("Drosophila Adh", "hyphy/adh.phy", "hyphy/adh.nwk", 0),
    ("Mx", "paml/myxovirus.aln", "paml/myxovirus.tree", 0),
    ("lysozyme", "paml/lysozymeLarge.nuc", "paml/lysozymeLarge.trees", 0),
    ("abalone lysin", "paml/lysin.nuc", "paml/lysin.trees", 0),
    ("flavivirus NS5", "hyphy/flavNS5.phy", "hyphy/flavNS5.nwk", 0),
    ("encephalitis virus env", "hyphy/ENCenv.phy", "hyphy/ENCenv.nwk", 0),
    ("hepatitis D antigen", "hyphy/HepatitisD.phy", "hyphy/HepatitisD.nwk", 0),
    ("HIV-1 env V3", "paml/HIVenvSweden.txt", "paml/HIVenvSweden.trees", 0),
)
RATIOS = ("M0 tree length", "M0 synonymous tree length", "M0 omega", "columns with 1 amino acid")
CORRELATIONS = tuple(f"correlation of {x}" for x in ("amino acids", "codons", "amino-acid pairs"))
DISTANCES = ("distance of amino acids", "distance of codons")


def main():
    print("| gene |", " | ".join((*RATIOS, *CORRELATIONS, *DISTANCES)), "| passes |")
    print("|---" * 11 + "|")
    for name, seqfile, treefile, icode in GENES:
        alignment = genes.read_alignment((SHARED / "data" / seqfile).read_text(), icode)
        tree = genes.read_tree((SHARED / "data" / treefile).read_text(), alignment.names)
        stringency = "published" if "published" in name else "fitted"
        job = Job(
            (Dataset(alignment, (tree,)),),
            tuple(map(choose_model, ("M0", "M0wDT", "M3(2)"))),
            simulation=Simulation(("load",), stringency=stringency, replicates=10),
        )
        (result,) = run_job(job).datasets[0].simulations.load
        rows = {row.statistic: row for row in result.realism}
        cells = [f"{rows[key].simulated:.4g} / {rows[key].real:.4g}" for key in RATIOS]
        cells += [f"{rows[key].simulated:.2f}" for key in CORRELATIONS]
        cells += [f"{rows[key].simulated:.2f} ({rows[key].allowed[1]:.2f})" for key in DISTANCES]
        verdict = "yes" if all(row.passes for row in result.realism) else "no"
        print(f"| {name} | {' | '.join(cells)} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
