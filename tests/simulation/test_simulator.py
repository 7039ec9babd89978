"""Simulated column patterns against their exact probabilities on small trees."""

from itertools import product

import genes
import jones
import numpy as np
import pytest
from reference import codon_model
from scipy import stats
from scipy.linalg import expm
from shared import needs_shared

from codeml_like.analyses.adaptation import fitness_generator
from codeml_like.analyses.composition import composition, correlation, states_of
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.job import Simulation
from codeml_like.analyses.simulation import model_generator
from codeml_like.data.genetic_code import AMINO_ACIDS
from codeml_like.engine.parameters import LENGTHS
from codeml_like.engine.patterns import find_patterns
from codeml_like.models import mutation_selection
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions

NEWICK = "(s1#1:0.3,s2:0.15,s3:0.1);"
N_SITES = 150_000
CODE = codon_model.translation(0)


@pytest.fixture(scope="module")
def gene():
    alignment = genes.read_alignment(genes.simulate(np.random.default_rng(0), NEWICK, 200))
    return alignment, genes.read_tree(NEWICK, alignment.names)


def goodness_of_fit(states, probabilities):
    """Pearson's p-value, with the rare patterns pooled."""
    observed = np.bincount(np.ravel_multi_index(states, (61,) * 3), minlength=61**3)
    expected = probabilities * states.shape[1]
    assert probabilities.sum() == pytest.approx(1)
    bins = np.where(expected >= 10, np.arange(61**3), 61**3 + np.digitize(expected, [0.01, 0.1, 1]))
    observed, expected = (np.bincount(bins, x) for x in (observed, expected))
    return stats.chisquare(observed[expected > 0], expected[expected > 0], sum_check=False).pvalue


@pytest.mark.parametrize(
    "name",
    ["M0", "M8", "A", "CmD", "free-ratio", "M3wDT(2)", "RaMoSSwDT", "LineageDual(2x2)", "RELAX"],
)
def test_a_model_is_simulated_with_its_own_likelihood(name, gene):
    alignment, tree = gene
    random, made = np.random.default_rng(1), genes.make_gene(alignment, tree)
    every_column = np.indices((61,) * 3).reshape(3, -1).astype(np.uint16)
    made = made._replace(patterns=find_patterns(every_column, np.eye(61, dtype=bool)))
    objective = Objective(made, choose_model(name).on(tree))
    values = genes.random_values(random, objective.space, {LENGTHS: tree.lengths})
    probabilities = np.exp(objective.evaluate(values).by_pattern)

    states = model_generator(made, objective.model, values).draw(N_SITES, random).states
    assert goodness_of_fit(states, probabilities) > 1e-3
    # The test can tell branches that are a tenth too long.
    longer = model_generator(made, objective.model, values | {LENGTHS: values[LENGTHS] * 1.1})
    assert goodness_of_fit(longer.draw(N_SITES, random).states, probabilities) < 1e-3


def halpern_bruno(mutation, neutral, fitness):
    """One site's rate matrix, stationary frequencies and omega."""
    f = np.array([fitness[AMINO_ACIDS.index(amino_acid)] for amino_acid in CODE.values()])
    q = np.zeros((61, 61))
    for i, j in product(range(61), repeat=2):
        s = f[j] - f[i]
        q[i, j] = (i != j) * mutation[i, j] * (s / (1 - np.exp(-s)) if s else 1)
    pi = neutral * np.exp(f) / (neutral @ np.exp(f))
    letters = np.array(list(CODE.values()))
    differs = letters[:, None] != letters
    omega = (pi @ (q * differs)).sum() / (pi @ (mutation * differs)).sum()
    return q - np.diag(q.sum(axis=1)), pi, omega


@pytest.mark.parametrize("kind", ["mutsel", "site-omega"])
def test_sites_follow_their_fitnesses_on_one_common_scale(kind, gene):
    alignment, tree = gene
    random = np.random.default_rng(2)
    table = random.normal(size=(2, 20)) * [[0.7], [3]]
    values = {LENGTHS: tree.lengths, "kappa": 3.0}
    options = Simulation(generator=kind, fitnesses=table)
    generator = fitness_generator(options, MatrixOptions("F3x4"), alignment, tree, values)
    draw = generator.draw(N_SITES, random)

    neutral = generator.mutation.frequencies
    sites = [
        halpern_bruno(codon_model.rate_matrix(CODE, neutral, 3.0, 1), neutral, f) for f in table
    ]
    if kind == "site-omega":
        sites = [(codon_model.rate_matrix(CODE, neutral, 3.0, w), neutral, w) for *_, w in sites]
    scale = np.mean([-pi @ q.diagonal() for q, pi, _ in sites])
    for site, (q, pi, omega) in enumerate(sites):
        by_branch = expm(q * tree.lengths[:, None, None] / scale)
        probabilities = np.einsum("r,ra,rb,rc->abc", pi, *by_branch).ravel()
        assert goodness_of_fit(draw.states[:, site::2], probabilities) > 1e-3
        assert draw.truth["omega"][site] == pytest.approx(omega)


def test_the_variant_of_2019_doubles_omega_and_scales_by_the_median(gene):
    alignment, tree = gene

    def truth(stringency):
        options, values = Simulation(stringency=stringency), {LENGTHS: tree.lengths, "kappa": 3.0}
        generator = fitness_generator(options, MatrixOptions(), alignment, tree, values)
        return generator.draw(101, np.random.default_rng(0)).truth

    published, later = truth("published"), truth("published-2019")
    assert later["omega"] == pytest.approx(2 * published["omega"])
    assert [published["rate"].mean(), np.median(later["rate"])] == pytest.approx([1, 1])


def test_extreme_fitnesses_stay_finite(gene):
    alignment, tree = gene
    table = np.where(np.arange(20) == AMINO_ACIDS.index("L"), 1e4, -1e4)[None]
    values = {LENGTHS: tree.lengths, "kappa": 3.0}
    generator = fitness_generator(
        Simulation(fitnesses=table), MatrixOptions(), alignment, tree, values
    )
    states = generator.draw(500, np.random.default_rng(0)).states
    assert set(np.array(list(CODE.values()))[states].ravel()) == {"L"}
    assert (states[0] != states[1]).any()


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_stringency_follows_its_beta_distribution(share, gene):
    code = gene[0].code
    landscapes = mutation_selection.Landscapes(np.full(20, 0.05), np.ones((20, 20)), share)
    fitnesses = landscapes.draw(code, 20_000, np.random.default_rng(0))
    beta = (fitnesses[:, code.amino_acid_numbers].std(axis=1, ddof=1) - 2) / 18
    points = np.array([1e-6, 0.1, 0.5, 0.9, 1 - 1e-6])
    expected = stats.beta.cdf(points, 0.1 * share, 0.1 * (1 - share))
    assert (beta[:, None] < points).mean(axis=0) == pytest.approx(expected, abs=0.012)


@needs_shared
def test_a_worked_site_of_the_mammal_mtdna():
    fitness = [[{"L": 3, "I": 2, "M": 1}.get(letter, 0) for letter in AMINO_ACIDS], [0] * 20]
    mutation = jones.generator("mutsel").mutation
    site = mutation_selection.mutation_selection(mutation, np.array(fitness, dtype=float))
    assert site.omegas == pytest.approx([0.499020, 1], abs=2e-6)
    assert site.fluxes[0] / site.fluxes[1] == pytest.approx(2.905756 / 4.479233, rel=1e-5)
    assert site.frequencies[0].max() == pytest.approx(0.205566, abs=2e-6)


@needs_shared
def test_published_distribution_of_selection_coefficients():
    generator = jones.generator("mutsel")
    mutation = generator.mutation
    fitnesses = generator.fitnesses.draw(mutation.code, 10_000, np.random.default_rng(0))
    sites = mutation_selection.mutation_selection(mutation, fitnesses)
    by_codon = fitnesses[:, mutation.code.amino_acid_numbers]
    s = by_codon[:, mutation.space.targets] - by_codon[:, mutation.space.sources]
    kind, at_source = np.digitize(s, [-2, 2]).ravel(), sites.frequencies[:, mutation.space.sources]
    is_nonsynonymous = mutation.rates.nonsynonymous > 0
    found = []
    for rates, chosen in product((sum(mutation.rates[:2]), sites.rates), (True, is_nonsynonymous)):
        weights = np.bincount(kind, (at_source * rates * chosen).ravel())
        found.append(weights / weights.sum())
    expected = [
        (0.664, 0.332, 0.004),
        (0.9, 0.095, 0.005),
        (0.033, 0.935, 0.033),
        (0.139, 0.722, 0.139),
    ]
    assert np.array(found) == pytest.approx(np.array(expected), abs=0.015)
    assert found[3][0] == pytest.approx(found[3][2], rel=1e-9)


@needs_shared
def test_published_realism():
    alignment, generator = jones.real_data()[0], jones.generator("mutsel")
    code, random = alignment.code, np.random.default_rng(0)
    real = composition(code, states_of(alignment))
    assert real.categories.tolist() == [83, 25, 1730, 1493]
    assert real.pairs.sum() == 251_316
    drawn = [composition(code, generator.draw(3331, random).states) for _ in range(10)]
    categories = np.mean([one.categories for one in drawn], axis=0)
    assert (np.abs(categories - [88, 23, 2146, 1074]) < [13, 5, 35, 38]).all()
    upper = np.triu_indices(20, 1)
    correlations = [
        [
            *map(
                correlation,
                (*real[2:4], real.pairs[upper]),
                (*one[2:4], one.pairs[upper]),
                strict=True,
            )
        ]
        for one in drawn
    ]
    assert np.mean(correlations, axis=0) == pytest.approx([0.825, 0.890, 0.909], abs=0.014)
