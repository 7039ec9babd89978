"""Nucleotide models, partitions and clocks against their definitions, and their gradients."""

from functools import cache

import genes
import numpy as np
import pytest
from reference import nucleotide_model
from reference.nucleotide_model import Model, reversible
from scipy import optimize

from codeml_like.analyses.boundary_tests import is_nested
from codeml_like.analyses.job import GivenValues
from codeml_like.analyses.results import Setting
from codeml_like.analyses.site_fits import fit_models
from codeml_like.analyses.site_job import SiteOptions
from codeml_like.analyses.site_objective import SiteData, SiteObjective
from codeml_like.analyses.site_search import start_from
from codeml_like.analyses.vectors import VectorReader
from codeml_like.data.sites import to_sites
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.parameters import LENGTHS
from codeml_like.engine.workspace import Workspace
from codeml_like.models.nucleotide import BASEML_FAMILIES, choose_nucleotide_model

NEWICK = "(((s1:0.1,s2:0.15)$1:0.1,s3:0.2):0.1,((s4:0.1,s5:0.1,s6:0.15):0.1,s7:0.2):0.15);"
DATED = NEWICK.replace("s3:0.2)", "s3:0.2) @30").replace("s6:0.15)", "s6:0.15)'@12'")
TRUTH = Model(reversible([4, 0.5, 1, 1.5, 0.6, 6], [0.3, 0.2, 0.35, 0.15]), 0.8, 0.2)
NAMES = [*BASEML_FAMILIES, "JC+G", "F84+I", "T92+I+G", "GTR+I+G", "UNREST+G"]
SETTINGS = [
    (NEWICK, SiteOptions(own_frequencies=True, own_parameters=True, own_shapes=True)),
    (NEWICK, SiteOptions(timing="scale", own_parameters=True)),
    (NEWICK, SiteOptions(timing="clock", own_frequencies=True)),
    (NEWICK, SiteOptions(timing="local clock")),
    (DATED, SiteOptions(timing="clock")),
    (DATED.replace(");", ")@50;"), SiteOptions(timing="local clock")),
]


@cache
def sequences():
    tree = genes.read_tree(NEWICK, genes.names_of(7))
    fasta = nucleotide_model.simulate(np.random.default_rng(0), tree, tree.lengths, TRUTH, 600)
    rows = fasta.split()[1::2]
    return ["--NRY" + rows[0][5:], *rows[1:]]


def objective_of(name, estimate=False, newick=NEWICK, options=None):
    text = "".join(f">s{i}\n{row}\n" for i, row in enumerate(sequences(), 1))
    alignment = to_sites(genes.read_alignments(text, "x", genes.ignore)[0], False, genes.ignore)
    if options:
        alignment = alignment._replace(partitions=np.arange(600) % 3 // 2)
    data = SiteData(alignment, options or SiteOptions(), Workspace())
    model = choose_nucleotide_model(name, 4)._replace(estimates_frequencies=estimate)
    return SiteObjective(data, genes.read_tree(newick, alignment.names), model)


def values_of(objective):
    random, base = np.random.default_rng(1), {LENGTHS: objective.tree.lengths}
    return genes.random_values(random, objective.space, objective.timing.nearest(base[LENGTHS]))


def fit_of(objective, **options):
    return fit_models(objective.data, Setting(objective.tree, 1), [objective.model], **options)[0]


def published(family, v, observed):
    pi = v.get("frequencies", observed)
    if family in ("JC", "K80"):
        pi = [0.25] * 4
    if family == "T92":
        gc = v.get("gc_content", observed[1] + observed[3])
        pi = np.array([1 - gc, gc, 1 - gc, gc]) / 2
    first, second = v.get("kappas", [v.get("kappa", 1)] * 2)
    if family == "F84":
        first, second = 1 + first / (pi[0] + pi[1]), 1 + second / (pi[2] + pi[3])
    rates = reversible(
        [*v["exchangeabilities"], 1] if family == "GTR" else [first, 1, 1, 1, 1, second], pi
    )
    if family == "UNREST":
        rates[~np.eye(4, dtype=bool)] = [*v["rates"], 1]
    return Model(rates, v.get("shape"), v.get("p_invariant", 0))


@pytest.mark.parametrize("estimate", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_likelihood_matches_the_published_model(name, estimate):
    objective = objective_of(name, estimate)
    values, tree = values_of(objective), objective.tree
    model = published(objective.model.family, values, objective.data.frequencies.pooled)
    expected = nucleotide_model.site_log_likelihoods(sequences(), tree, values[LENGTHS], model)
    found = objective.evaluate(values).by_pattern[objective.data.of_site]
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("newick", "options"), SETTINGS)
def test_partitions_and_clocks_match_their_definitions(newick, options):
    objective = objective_of("HKY+G", newick=newick, options=options)
    fit, tree = fit_of(objective), objective.tree
    values, lengths = fit.values, fit.values[LENGTHS]
    if options.timing == "scale":
        assert lengths == pytest.approx(tree.lengths * values["length_factor"])
    if fit.ages is not None:
        rates = np.where(tree.labels, values.get("relative_rates", 1), 1)
        spans = fit.ages[tree.parents] - fit.ages[tree.children]
        assert lengths == pytest.approx(spans * rates * values.get("clock_rate", 1), abs=2e-8)
        assert spans.min() >= 0
        assert fit.ages[[8, 11]].tolist() == [30, 12] or tree.ages is None
    for part, rate in enumerate([1, *values["partition_rates"]]):
        sites = objective.data.parts[part].sites
        own = {k: values.get(k, values.get(f"{k}_{part + 1}")) for k in ("kappa", "shape")}
        _, by_partition, pooled = objective.data.frequencies
        model = published("HKY", own, by_partition[part] if options.own_frequencies else pooled)
        expected = nucleotide_model.site_log_likelihoods(sequences(), tree, rate * lengths, model)
        assert fit.by_site[sites] == pytest.approx(expected[sites], rel=1e-6)
    frozen = fit_of(objective, vectors=VectorReader(GivenValues("x", tuple(fit.vector), True)))
    assert frozen.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-8)


CASES = [(name, NEWICK, None) for name in NAMES] + [("TN93+I+G", *own) for own in SETTINGS]


@pytest.mark.parametrize(("name", "newick", "options"), CASES)
def test_the_gradient_is_exact_and_scipy_cannot_improve_the_fit(name, newick, options):
    objective = objective_of(name, True, newick, options)
    space = objective.space

    def loss(flat):
        traced = Traced(flat, [])
        total = objective.evaluate(space.values(traced)).log_likelihood
        total.backward()
        return -total.value, -traced.adjoint

    flat = space.flatten(values_of(objective))
    slopes = loss(flat)[1] * flat
    for i in space.free:
        step = 1e-5 * flat * (np.arange(len(flat)) == i)
        expected = (loss(flat + step)[0] - loss(flat - step)[0]) / 2e-5
        assert slopes[i] == pytest.approx(expected, rel=1e-5, abs=1e-5)

    fit, bounds = fit_of(objective), list(zip(space.lower, space.upper, strict=True))
    start = np.clip(space.flatten(fit.values), space.lower, space.upper)
    polished = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"maxfun": 200})
    assert fit.converged
    assert -polished.fun < fit.log_likelihood + 1e-5


@pytest.mark.parametrize("null", NAMES[:-1])
def test_nested_models_hold_their_special_cases(null):
    fit = fit_of(objective_of(null, True))
    others = [objective_of(name, True) for name in [*NAMES, "UNREST+I+G"]]
    larger = [objective for objective in others if is_nested(fit.model, objective.model)]
    assert larger
    for objective in larger:
        total = objective.evaluate(start_from(objective, fit)).log_likelihood
        assert total == pytest.approx(fit.log_likelihood, abs=1e-5)
