"""The default search against independent optimisers and random starts."""

import gc
import weakref
from functools import cache

import genes
import numpy as np
import pytest
import study_genes
from scipy import optimize

from codeml_like.analyses.gene import Objective
from codeml_like.analyses.probes import promising_probes
from codeml_like.analyses.switching_survey import survey
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.optimiser import Summit
from codeml_like.engine.parameters import LENGTHS, Parameter, Space
from codeml_like.engine.workspace import Workspace
from codeml_like.models.catalogue import choose_model

NEWICK = "((s1:0.2,s2:0.3)#1:0.4,(s3:0.2,s4:0.001):0.1,s5:0.4);"


@cache
def selected_gene():
    omegas = [[0.05], [0.8], [5.0], [0.1, 9.0]]
    fasta = genes.simulate(np.random.default_rng(3), NEWICK, 150, [0.55, 0.25, 0.1, 0.1], omegas)
    alignment = genes.read_alignment(fasta)
    return alignment, genes.read_tree(NEWICK, alignment.names)


def prepared(name, **options):
    alignment, tree = selected_gene()
    gene = genes.make_gene(alignment, tree, **options)
    return genes.make_search(alignment, gene), Objective(gene, choose_model(name).on(tree))


@pytest.mark.parametrize("name", genes.MODEL_NAMES)
def test_scipy_cannot_improve_a_fit_in_the_natural_parameters(name, monkeypatch):
    # Which optimum it is does not matter here, and these starts are slow.
    monkeypatch.setattr("codeml_like.analyses.search.scattered_starts", lambda *_: [])
    search, objective = prepared(name)
    summit, space = search.fit(objective).summit, objective.space

    def loss(flat):
        traced = Traced(flat, [])
        total = objective.evaluate(space.values(traced)).log_likelihood
        total.backward()
        return -total.value, -traced.adjoint

    bounds = list(zip(space.lower, space.upper, strict=True))
    start = space.flatten(summit.values)
    polished = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-14)
    assert summit.converged
    assert objective.evaluate(summit.values)[0] == pytest.approx(summit.log_likelihood, abs=1e-9)
    assert -polished.fun < summit.log_likelihood + 1e-5


@pytest.mark.parametrize("name", ["M1a", "M2a", "M3(3)", "A", "CmC", "Dual(2x2)", "RELAX"])
def test_random_starts_find_nothing_better(name):
    search, objective = prepared(name)
    optimum, random = search.fit(objective), np.random.default_rng(0)
    ascents = search.new_ascents(objective)
    base = search.baseline.values
    ascents.climb([genes.random_values(random, objective.space, base) for _ in range(6)])
    ascents.probe()
    assert 1 <= optimum.n_agreeing <= optimum.n_starts > 1
    assert ascents.optimum.summit.log_likelihood < optimum.summit.log_likelihood + 1e-4


@pytest.mark.parametrize(("null", "name"), [("M1a", "M2a"), ("M1a", "A"), ("M7", "M8")])
def test_probes_revive_an_empty_class(null, name):
    search, smaller = prepared(null)
    found = search.fit(smaller).summit
    larger = Objective(smaller.gene, choose_model(name).on(smaller.gene.tree))
    embed = next(case.embed for case in larger.model.nulls() if case.model.name == null)
    stuck = Summit({**found.values, **embed(found.values)}, *found[1:])
    best = max(larger.evaluate(start)[0] for start in promising_probes(larger, stuck))
    assert best > found.log_likelihood + 0.5


def fit_simulated(seed, name):
    alignment, tree = study_genes.simulated(seed).read()
    gene = genes.make_gene(alignment, tree)
    objective = Objective(gene, choose_model(name).on(tree))
    return genes.make_search(alignment, gene).fit(objective).summit.log_likelihood


@pytest.mark.parametrize(
    ("seed", "name", "step"),
    [
        (6017, "RaMoSS", "leaps"),
        (6014, "RELAX", "leaps"),
        (6058, "RELAX", "leaps"),
        (6250, "RELAX", "scattered_starts"),
    ],
)
def test_the_later_steps_reach_optima_that_no_fixed_start_leads_to(seed, name, step, monkeypatch):
    def leave_out(*steps):
        for step in steps:
            module = "ascents" if step == "leaps" else "search"
            monkeypatch.setattr(f"codeml_like.analyses.{module}.{step}", lambda *_: [])

    leave_out(*{"leaps", "survey", "scattered_starts"} - {step})
    found = fit_simulated(seed, name)
    leave_out(step)
    assert found > fit_simulated(seed, name) + 0.05


def test_the_survey_finds_switching_where_a_climb_has_lost_it():
    alignment, tree = study_genes.simulated(5014).read()
    gene = genes.make_gene(alignment, tree)
    search, objective = (
        genes.make_search(alignment, gene),
        Objective(gene, choose_model("RaMoSS").on(tree)),
    )
    static = objective.model.named([1, (0.7, 0.3), (0.1, 1), (0.5, 0.5), (1e-6, 1e-6), 0])
    ascents = search.new_ascents(objective)
    (stuck,) = ascents.climb([search.baseline.values | static])
    ascents.explore(survey(objective, stuck))
    assert ascents.optimum.summit.log_likelihood > stuck.log_likelihood + 0.05


@pytest.mark.parametrize("name", ["M8", "M6", "Dual(2x2)", "RELAX", "CLM3"])
def test_a_finished_search_frees_its_memory_without_the_collector(name):
    search, objective = prepared(name)
    workspace = weakref.ref(objective.gene.workspace)
    gc.disable()
    try:
        search.fit(objective)
        del search, objective
        assert workspace() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("name", ["CLM3", "RaMoSS"])
def test_switching_values_come_back_from_their_classes(name):
    _, objective = prepared(name)
    model = objective.model
    own = model.own(genes.random_values(np.random.default_rng(0), objective.space, {}))
    again = model.with_switching(model.site_classes(*own), model.switching(*own))
    assert np.hstack(model.own(again)) == pytest.approx(np.hstack(own))


@pytest.mark.parametrize("name", ["M0", "M2a", "M8", "A"])
def test_compression_and_threads_give_the_same_fit(name):
    def fit(**options):
        search, objective = prepared(name, **options)
        summit = search.fit(objective).summit
        return summit.log_likelihood, objective.space.flatten(summit.values)

    total, flat = fit()
    threaded_total, threaded_flat = fit(workspace=Workspace(threads=3))
    assert (threaded_total, threaded_flat.tolist()) == (total, flat.tolist())
    for compression in ("columns", "none"):
        other_total, other_flat = fit(compression=compression)
        assert other_total == pytest.approx(total, abs=1e-6)
        assert other_flat == pytest.approx(flat, rel=5e-3, abs=1e-5)


@pytest.mark.parametrize("name", ["M2a", "M8", "A", "Dual(3x3)", "Proportional(4)+G"])
def test_the_likeness_is_close_and_has_an_exact_gradient(name):
    search, objective = prepared(name)
    base, model = search.baseline.values, objective.model
    likeness = search._baseline.likeness(objective)
    values = {**base, **model.named(next(model.starts(base["omega"])))}
    totals = base[LENGTHS] @ likeness.membership
    space = Space([Parameter(LENGTHS, 0, 50, len(totals)), *model.parameters])

    def total(flat):
        return likeness.evaluate(space.values(flat), None).log_likelihood

    flat = space.flatten({**values, LENGTHS: totals})
    traced = Traced(flat, [])
    total(traced).backward()
    expected = [(total(flat + h) - total(flat - h)) / 2e-6 for h in 1e-6 * np.eye(len(flat))]
    assert total(flat) == pytest.approx(objective.evaluate(values)[0], abs=1.5)
    assert traced.adjoint == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("name", ["M0", "M8", "CLM3", "RaMoSS", "RELAX", "M0wDT"])
def test_a_gene_of_one_codon_has_likelihood_one(name):
    alignment = genes.read_alignment("".join(f">s{tip}\nATGATG\n" for tip in range(1, 6)))
    tree = genes.read_tree(NEWICK, alignment.names)
    gene = genes.make_gene(alignment, tree)
    objective = Objective(gene, choose_model(name).on(tree))
    summit = genes.make_search(alignment, gene).fit(objective).summit
    assert summit.converged
    assert summit.log_likelihood == pytest.approx(0, abs=1e-9)
