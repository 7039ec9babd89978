"""The mammal mtDNA of Jones et al. (2018), and the paper's three generators."""

from itertools import pairwise

import genes
import numpy as np
from shared import SHARED

from codeml_like.analyses.adaptation import fitness_generator
from codeml_like.analyses.job import Simulation
from codeml_like.analyses.simulation import model_generator
from codeml_like.engine.parameters import LENGTHS
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions

MATRIX = MatrixOptions("F3x4MG")
SINGLE = ("M0", "M3(2)", "CLM3", "RaMoSS")
MULTIPLE = ("M0wDT", "M3wDT(2)", "CLM3wDT", "RaMoSSwDT")
CONTRASTS = (*pairwise(SINGLE), *zip(SINGLE, MULTIPLE, strict=True))
RAMOSS_VALUES = {
    # The fit to the real alignment, which the paper says it simulated from.
    "RaMoSS": (0.727, (0.802, 0.198), (0.0028, 0.0777), (0.656, 0.344), (0.0064, 0.436), 0.21),
    # The median estimates that the paper reports from those simulations.
    "RaMoSS-medians": (0.72, (0.86, 0.14), (0.0, 0.03), (0.88, 0.12), (0.01, 0.44), 0.17),
}


def real_data():
    alignment = genes.read_alignment((SHARED / "data/paml/mtCDNAmam.nuc").read_text(), icode=1)
    text = (SHARED / "data/paml/mtCDNAmam.trees").read_text()
    return alignment, genes.read_tree(text, alignment.names)


def generator(name, stringency="published"):
    """site-omega, mutsel or one of RAMOSS_VALUES, on the tree of the paper's figure 1."""
    alignment, _ = real_data()
    text = (SHARED / "data/other/mtCDNAmam-jones2018-fig1.nwk").read_text()
    tree = genes.read_tree(text, alignment.names)
    if name not in RAMOSS_VALUES:
        options = Simulation(generator=name, stringency=stringency)
        values = {LENGTHS: tree.lengths, "kappa": 4.605929}
        return fitness_generator(options, MATRIX, alignment, tree, values)
    model = choose_model("RaMoSS").on(tree)
    values = {LENGTHS: tree.lengths, "kappa": np.float64(4.749), **model.named(RAMOSS_VALUES[name])}
    return model_generator(genes.make_gene(alignment, tree, MATRIX), model, values)
