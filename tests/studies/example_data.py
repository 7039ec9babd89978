"""Simulates the data in ctl_examples/data again."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import genes
import numpy as np
from reference import nucleotide_model

from codeml_like.analyses.adaptation import fitness_generator
from codeml_like.analyses.generators import spelt
from codeml_like.analyses.job import Simulation
from codeml_like.analyses.simulation import model_generator
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions

DATA = Path(__file__).resolve().parents[2] / "ctl_examples" / "data"
TREE = (
    "(((s1:0.12,s2:0.15):0.1,s3:0.25)#1:0.3,((s4:0.18,s5:0.1):0.15,s6:0.3):0.1,"
    "((s7:0.2,s8:0.14):0.12,(s9:0.16,s10:0.22):0.2):0.15);"
)
GENES = {
    "selected_sites": ([0.65, 0.27, 0.08], [[0.08], [1.0], [4.0]]),
    "selected_branch": ([0.7, 0.18, 0.12], [[0.08], [1.0], [0.08, 10.0]]),
}

for seed, (name, (weights, omegas)) in enumerate(GENES.items()):
    fasta = genes.simulate(np.random.default_rng(seed), TREE, 300, weights, omegas)
    (DATA / f"{name}.fasta").write_text(fasta)
(DATA / "tree.nwk").write_text(TREE.replace("#1", "") + "\n")

(DATA / "genes").mkdir(exist_ok=True)
for number, absent in enumerate(["", "s1", "s5 s9", "s10"], 1):
    weights, omegas = GENES["selected_branch"] if number == 2 else ([0.8, 0.2], [[0.08], [1.0]])
    fasta = genes.simulate(np.random.default_rng(10 + number), TREE, 200, weights, omegas)
    records = (record for record in fasta.split(">")[1:] if record.split()[0] not in absent.split())
    (DATA / "genes" / f"gene{number}.fasta").write_text("".join(f">{r}" for r in records))

like = genes.read_alignment((DATA / "selected_sites.fasta").read_text())
tree = genes.read_tree(TREE, like.names)
values = {"branch_lengths": 4 * tree.lengths, "kappa": 2.5}
generator = fitness_generator(Simulation(), MatrixOptions("F3x4MG"), like, tree, values)


def write_fasta(name, states):
    rows = zip(like.names, spelt(like.code, states), strict=True)
    text = "".join(f">{taxon}\n{row.tobytes().decode()}\n" for taxon, row in rows)
    (DATA / f"{name}.fasta").write_text(text)


write_fasta("fixed_landscapes", generator.draw(400, np.random.default_rng(2)).states)


def write_simulated(name, model, newick, n_sites, values):
    tree = genes.read_tree(newick, like.names)
    values |= {"branch_lengths": tree.lengths, "kappa": 2.5}
    generator = model_generator(genes.make_gene(like, tree), choose_model(model).on(tree), values)
    write_fasta(name, generator.draw(n_sites, np.random.default_rng(3)).states)


write_simulated(
    "fast_sites",
    "Dual(2x2)",
    TREE.replace("#1", ""),
    400,
    {
        "synonymous_proportions": np.array([0.8, 0.2]),
        "synonymous_rates": np.array([0.35, 3.6]),
        "proportions": np.array([0.75, 0.25]),
        "omegas": np.array([0.05, 1.2]),
    },
)
write_simulated(
    "relaxed_clade",
    "RELAX",
    TREE.replace("#1", "$1"),
    400,
    {
        "proportions": np.array([0.6, 0.35, 0.05]),
        "omega1": 0.02,
        "omega2": 0.3,
        "omega3": 3,
        "k": 0.3,
    },
)

model = nucleotide_model.Model(
    nucleotide_model.reversible([3.5, 0.6, 0.9, 1.3, 0.5, 5], [0.3, 0.2, 0.35, 0.15]), shape=0.5
)
tree = genes.read_tree(TREE, like.names)
fasta = nucleotide_model.simulate(np.random.default_rng(4), tree, tree.lengths / 3, model, 1500)
(DATA / "nucleotides.fasta").write_text(fasta)
