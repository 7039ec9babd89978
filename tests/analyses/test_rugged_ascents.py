"""The compiled climbs of M6 and M9 to M13, against the likelihood and the general optimiser."""

from functools import cache

import genes
import numpy as np
import pytest

from codeml_like.analyses.ascents import Ascents
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.mixture_chart import Match, MixtureChart
from codeml_like.analyses.omega_table import OmegaTables
from codeml_like.engine import _mixtures
from codeml_like.models.catalogue import choose_model

NAMES = ("M6", "M9", "M10", "M11", "M12", "M13")
NEWICK = "((s1:0.3,s2:0.3):0.2,s3:0.4,s4:0.3);"


@cache
def prepared():
    fasta = genes.simulate(np.random.default_rng(5), NEWICK, 70, [0.9, 0.1], [[0.1], [4.0]])
    alignment = genes.read_alignment(fasta)
    gene = genes.make_gene(alignment, genes.read_tree(NEWICK, alignment.names))
    return gene, genes.make_search(alignment, gene)


def objective_of(name):
    gene, search = prepared()
    return Objective(gene, choose_model(name).on(gene.tree)), search


@pytest.mark.parametrize("name", NAMES)
def test_the_chart_is_near_the_likelihood_and_has_an_exact_gradient(name):
    (objective, search), random = objective_of(name), np.random.default_rng(1)
    base, model = search.baseline, objective.model
    chart = MixtureChart(objective, OmegaTables(objective_of("M0")[0], base, is_fine=True))
    values = objective.space.bounded(base.values | model.named([*model.starts(0.3)][8]))
    values = objective.unanchored(values, objective_of("M0")[0].mixture(base.values).flux)
    angles = chart.angles(values)

    def at(x):
        return _mixtures.Climb(chart.kernel, x)

    assert at(angles).height == pytest.approx(objective.evaluate(values)[0], abs=0.02)
    match = chart.match(values, 0)
    noise = random.normal(size=(len(match.tilt) + 2, len(match.tilt)))
    chart.correct(Match(match.features + noise[0], noise[1], 0), noise[2:] + noise[2:].T)
    steps = 1e-6 * np.eye(len(angles))
    expected = [(at(angles + h).height - at(angles - h).height) / 2e-6 for h in steps]
    assert at(angles).gradient == pytest.approx(expected, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_the_general_optimiser_cannot_improve_a_fit(name):
    objective, search = objective_of(name)
    summit = search.fit(objective).summit
    general = Ascents(objective, lambda: None, None)
    general.climb([summit.values])
    assert summit.converged
    assert objective.evaluate(summit.values)[0] == pytest.approx(summit.log_likelihood, abs=1e-7)
    assert general.optimum.summit.log_likelihood < summit.log_likelihood + 1e-3


def test_a_median_is_placed_in_the_void_between_two_parts():
    # M11's second part starts at 1, so the best ratio for the last class lies in neither part.
    random = np.random.default_rng(2)
    fasta = genes.simulate(random, NEWICK, 3000, [0.9, 0.1], [[0.05], [0.7]])
    alignment = genes.read_alignment(fasta)
    gene = genes.make_gene(alignment, genes.read_tree(NEWICK, alignment.names))
    objective = Objective(gene, choose_model("M11").on(gene.tree))
    summit = genes.make_search(alignment, gene).fit(objective).summit
    *conserved, last = objective.mixture(summit.values).omegas
    assert summit.values["proportions"][1] == pytest.approx(0.05, abs=1e-6)
    assert max(conserved) < 0.2 and 0.4 < last < 0.95
