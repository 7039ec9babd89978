"""Simulated nucleotide alignments, and the way from one to a test of adequacy."""

import genes
import numpy as np
from scipy.linalg import expm

from codeml_like.analyses.adequacy.fitted import Fitted
from codeml_like.analyses.adequacy.run import check_adequacy, fitted_objective
from codeml_like.analyses.results import Setting
from codeml_like.analyses.site_fits import fit_models
from codeml_like.analyses.site_job import SiteJob, SiteOptions
from codeml_like.analyses.site_objective import SiteData
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.sites import to_sites
from codeml_like.engine.optimiser import Summit
from codeml_like.engine.workspace import Workspace
from codeml_like.models.nucleotide import choose_nucleotide_model
from codeml_like.runner.tasks import Runner

BOTH = ("misfits", "goldman-cox")
FIVE = "(((s1:0.04,s2:0.06):0.03,s3:0.08):0.04,s4:0.1,s5:0.2);"
FREQUENCIES = np.array([0.2, 0.3, 0.35, 0.15])  # T, C, A, G


def tree_of(newick):
    return genes.read_tree(newick, genes.names_of(newick.count(",") + 1))


def simulate(random, newick, n_sites, rates=(1,), kappa=4):
    """Letters, (n_tips, n_sites), under HKY with equally likely `rates`."""
    tree = tree_of(newick)
    matrix = np.where(np.kron(np.eye(2), 1 - np.eye(2)), kappa, 1 - np.eye(4)) * FREQUENCIES
    matrix = (matrix - np.diag(matrix.sum(axis=1))) / (FREQUENCIES @ matrix.sum(axis=1))
    classes, speeds = random.integers(len(rates), size=n_sites), np.divide(rates, np.mean(rates))
    states = {tree.root: random.choice(4, n_sites, p=FREQUENCIES)}
    for parent, child, length in zip(tree.parents, tree.children, tree.lengths, strict=True):
        chances = expm(matrix * length * speeds[:, None, None])[classes, states[parent]]
        states[child] = (random.random((n_sites, 1)) > chances.cumsum(axis=1)[:, :3]).sum(axis=1)
    return np.array(list("TCAG"))[[states[tip] for tip in range(tree.n_tips)]]


def fasta(letters):
    return "".join(f">s{row}\n{''.join(own)}\n" for row, own in enumerate(letters, 1))


def site_data(text, partitions=None, clean=False, **options):
    alignment = read_alignments(text, "sites.fasta", genes.ignore)[0]
    sites = to_sites(alignment._replace(partitions=partitions), clean, genes.ignore)
    return SiteData(sites, SiteOptions(**options), Workspace())


def fit(data, tree, name):
    """`tree` may be Newick."""
    tree = genes.read_tree(tree, data.alignment.names) if isinstance(tree, str) else tree
    return fit_models(data, Setting(tree, 1), [choose_nucleotide_model(name, 4)])[0]


def fitted(data, tree, name):
    objective, values = fitted_objective(data, fit(data, tree, name))
    return Fitted(objective, Summit(values, *objective.evaluate(values), True))


def check(data, tree, name, replicates, analyses=BOTH, runner=None, warn=genes.ignore, **keys):
    job = SiteJob((), (), data.options, analyses=analyses, replicates=replicates, **keys)
    return check_adequacy(job, data, fit(data, tree, name), runner or Runner(), warn)
