"""Every model's likelihood against its published definition, and its gradient."""

import re
from functools import cache, partial

import genes
import numpy as np
import pytest
from reference import codon_model
from reference.codon_model import gamma_classes
from reference.omega_mixtures import mixture_medians
from scipy import optimize, special, stats
from scipy.linalg import expm

from codeml_like.analyses.gene import Objective
from codeml_like.analyses.job import GivenValues
from codeml_like.analyses.ratio_tests import special_cases
from codeml_like.analyses.vectors import VectorReader, to_vector
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.parameters import LENGTHS, Space
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions
from codeml_like.models.frequencies import FREQUENCY_MODELS

ALL_MODELS = (*genes.MODEL_NAMES, *genes.SLOW_MODEL_NAMES)
WITHOUT_NULLS = ("M0", "M4", "M5", "M7", "M12", "M13")
NEWICK = "((s1:0.1,s2:0.3)#1:0.2,(s3:0.2,s4:0.05,s5:0.4):0.1,(s6 #1:0.2,s7:0.1):0.3);"


@cache
def alignment_of(icode=0, gappy=True):
    fasta = genes.simulate(np.random.default_rng(icode), NEWICK, 60, icode=icode).split("\n")
    if gappy:
        for line, triplets in ((1, "---NNNAC-GGR"), (5, "---GCYCC?"), (9, "---")):
            fasta[line] = triplets + fasta[line][len(triplets) :]
    return genes.read_alignment("\n".join(fasta), icode)


def objective_of(name, alignment=None, options=None):
    alignment = alignment or alignment_of()
    tree = genes.read_tree(NEWICK, alignment.names)
    return Objective(genes.make_gene(alignment, tree, options), choose_model(name).on(tree))


def values_of(objective, seed=0):
    base = {LENGTHS: objective.gene.tree.lengths}
    return genes.random_values(np.random.default_rng(seed), objective.space, base)


def published_classes(name, v, labels):
    """Weights, and each class's omega on each branch."""
    p = v.get("proportions")
    if name in ("M7", "M8", "M8a"):
        medians = stats.beta.ppf(np.arange(0.05, 1, 0.1), v["p"], v["q"])
    match name:
        case "M0":
            weights, omegas = [1], [v["omega"]]
        case "M1a":
            weights, omegas = p, [v["omega0"], 1]
        case "M2a" | "M2a_rel":
            weights, omegas = p, [v["omega0"], 1, v["omega2"]]
        case "M3(2)" | "M3(3)":
            weights, omegas = p, v["omegas"]
        case "M7":
            weights, omegas = [0.1] * 10, medians
        case "M8" | "M8a":
            weights = [p[0] / 10] * 10 + [p[1]]
            omegas = [*medians, 1 if name == "M8a" else v["omega_s"]]
        case "M4":
            weights, omegas = p, [0, 1 / 3, 2 / 3, 1, 3]
        case "M5" | "M6" | "M9" | "M10" | "M11" | "M13":
            weights, omegas = [0.1] * 10, mixture_medians(name, v)
        case "M12":
            weights = [v["p_zero"], *[(1 - v["p_zero"]) / 10] * 10]
            omegas = [0, *mixture_medians(name, v)]
        case "B":
            weights = [*p[:2], *p[:2] * p[2] / (p[0] + p[1])]
            omegas = [v["omega0"], v["omega1"]]
            omegas += [np.where(labels, v["omega2"], omega) for omega in omegas]
        case "CLM3":
            weights, omegas = v["switching_proportions"], v["switching_omegas"]
        case "RaMoSS":
            weights = [*v["p_static"] * p, *(1 - v["p_static"]) * v["switching_proportions"]]
            omegas = [*v["omegas"], *v["switching_omegas"]]
        case "RELAX" | "RELAX_null":
            weights, omegas = p, [v[f"omega{c}"] ** np.where(labels, v["k"], 1) for c in (1, 2, 3)]
        case "branch":
            weights, omegas = [1], [v["omegas"][labels]]
        case "free-ratio":
            weights, omegas = [1], [v["omegas"]]
        case "A" | "A_null":
            weights = [p[0], p[1], p[2] * p[0] / (p[0] + p[1]), p[2] * p[1] / (p[0] + p[1])]
            omega2 = 1 if name == "A_null" else v["omega2"]
            omegas = [
                v["omega0"],
                1,
                np.where(labels, omega2, v["omega0"]),
                np.where(labels, omega2, 1),
            ]
        case "CmC" | "CmD":
            weights, omegas = p, [v["omega0"], v.get("omega1", 1), v["clade_omegas"][labels]]
    return np.array(weights), [np.broadcast_to(omega, labels.shape) for omega in omegas]


def published_rates(name, v, n_branches):
    """Kosakovsky Pond & Muse's classes: weights, synonymous rates, and omegas on each branch."""
    counts = [int(count) for count in re.findall(r"\d+", name)]
    p, a, q, b = [1], [1], [1], [v.get("omega")]
    if "synonymous_shape" in v:
        p, a = [1 / counts[0]] * counts[0], gamma_classes(v["synonymous_shape"], counts[0])
    elif "synonymous_rates" in v:
        p, a = v["synonymous_proportions"], v["synonymous_rates"]
    if "p_zero" in v:
        n = counts[-1] - 1
        q, b = [v["p_zero"], *[(1 - v["p_zero"]) / n] * n], [0, *gamma_classes(v["shape"], n)]
    elif "shape" in v:
        q, b = [1 / counts[-1]] * counts[-1], gamma_classes(v["shape"], counts[-1])
    elif "proportions" in v:
        q, b = v["proportions"], v.get("omegas", v.get("relative_omegas"))
    b = np.multiply(b, v.get("omega", 1) if "shape" in v else 1)
    by_branch = v.get("branch_omegas", np.ones(n_branches))
    if "branch_omegas" in v:
        a, b = a / np.dot(p, a), b / np.dot(q, b)
    is_proportional = name.startswith("Proportional")
    omegas = [by_branch * (y if is_proportional else y / x) for x in a for y in b]
    return np.outer(p, q).ravel(), np.repeat(a, len(b)), omegas


def textbook(name, alignment, tree, values, frequencies, by_position=None):
    code = codon_model.translation(alignment.code.number)
    kappa = values.get("kappa", values.get("exchangeabilities"))
    hits = (1, values.get("alpha", 0), values.get("beta", 0))
    matrix_at = partial(
        codon_model.rate_matrix,
        code,
        frequencies,
        kappa,
        position_frequencies=by_position,
        hits=hits,
    )
    if re.match("Proportional|Nonsynonymous|Dual|LineageDual", name):
        weights, speeds, omegas = published_rates(name, values, tree.n_branches)
    else:
        speeds = 1
        weights, omegas = published_classes(name.replace("wDT", ""), values, tree.labels)
    matrices = codon_model.transitions(
        code, matrix_at, frequencies, values[LENGTHS], weights, omegas, speeds
    )
    if name.startswith("RELAX"):
        weights, matrices = np.ones(1), [np.tensordot(weights, matrices, 1)]
    vectors = np.array([codon_model.tip_vector(code, triplet) for triplet in alignment.spellings])
    tips = vectors[alignment.codons]
    by_class = [codon_model.prune(tree, tips, own, frequencies) for own in matrices]
    if "delta" in values:
        ratios, shares = np.array(omegas)[:, 0], values["switching_proportions"]
        regimes = codon_model.scaled_matrices(code, matrix_at, frequencies, weights, ratios)[-2:]
        q = codon_model.switching_matrix(*regimes, shares[0], values["delta"])
        own, root = expm(q * values[LENGTHS][:, None, None]), np.kron(shares, frequencies)
        by_class[-2:] = [codon_model.prune(tree, np.tile(tips, 2), own, root)] * 2
    return special.logsumexp(by_class, axis=0, b=weights[:, None]).sum()


def check_against_textbook(name, alignment):
    objective = objective_of(name, alignment)
    values, gene = values_of(objective), objective.gene
    expected = textbook(name, alignment, gene.tree, values, gene.matrix.frequencies)
    assert objective.evaluate(values).log_likelihood == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", ALL_MODELS)
def test_likelihood_matches_the_published_model(name):
    check_against_textbook(name, alignment_of())


@pytest.mark.parametrize("icode", range(1, 12))
def test_every_genetic_code(icode):
    check_against_textbook("RaMoSSwDT", alignment_of(icode))


def stop_corrected(code, observed):
    spelt = np.array([["TCAG".index(base) for base in codon] for codon in code])

    def misfit(logs):
        table = special.softmax(np.c_[logs.reshape(3, 3), np.zeros(3)], axis=1)
        codons = table[range(3), spelt].prod(axis=1)
        marginals = [np.bincount(column, codons / codons.sum()) for column in spelt.T]
        return (marginals - observed)[:, :3].ravel()

    logs = optimize.root(misfit, np.zeros(9), tol=1e-14).x
    return special.softmax(np.c_[logs.reshape(3, 3), np.zeros(3)], axis=1)


@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize("frequency_model", FREQUENCY_MODELS)
def test_frequency_models(frequency_model, general):
    alignment, code = alignment_of(gappy=False), codon_model.translation(0)
    seen = [alignment.spellings[i] for i in alignment.codons.ravel()]
    bases = np.array([[np.mean([c[k] == b for c in seen]) for b in "TCAG"] for k in range(3)])
    if frequency_model.startswith("F1x4"):
        bases[:] = bases.mean(axis=0)
    if frequency_model.startswith("CF3x4"):
        bases = stop_corrected(code, bases)
    frequencies = {
        "Fequal": np.ones(61),
        "Fcodon": np.array([seen.count(codon) for codon in code]),
    }.get(
        frequency_model,
        np.array([np.prod([bases[k, "TCAG".index(c[k])] for k in range(3)]) for c in code]),
    )

    objective = objective_of("M0wDT", alignment, MatrixOptions(frequency_model, general))
    values, tree = values_of(objective), objective.gene.tree
    by_position = bases if frequency_model.endswith("MG") else None
    expected = textbook(
        "M0wDT", alignment, tree, values, frequencies / frequencies.sum(), by_position
    )
    assert objective.evaluate(values).log_likelihood == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("anchored", [False, True])
@pytest.mark.parametrize("name", ALL_MODELS)
def test_gradient_matches_finite_differences(name, anchored):
    objective = objective_of(name, options=MatrixOptions("F3x4MG", general=anchored))
    space, values = objective.space, values_of(objective, seed=anchored)
    anchor = 1.2 * objective.mixture(values).flux if anchored else None

    def total(flat):
        return objective.evaluate(space.values(flat), anchor=anchor).log_likelihood

    flat = space.flatten(values)
    traced = Traced(flat, [])
    total(traced).backward()
    for i in space.free:
        step = 1e-5 * flat * (np.arange(len(flat)) == i)
        expected = (total(flat + step) - total(flat - step)) / 2e-5
        assert traced.adjoint[i] * flat[i] == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("name", [name for name in ALL_MODELS if name not in WITHOUT_NULLS])
def test_each_null_is_a_special_case(name):
    larger = objective_of(name)
    nulls = list(special_cases(larger.model))
    assert nulls
    for null in nulls:
        smaller = Objective(objective_of("M0").gene, null.model)
        # The medians of a mixture stop at 1e-7 and 99, and these shapes keep them inside.
        values = values_of(smaller) | {"p": 0.6, "q": 1.7}
        embedded = larger.evaluate({**values, **null.embed(values)}).log_likelihood
        assert smaller.space.n_free < larger.space.n_free or name == "M2a_rel"
        assert embedded == pytest.approx(smaller.evaluate(values).log_likelihood, rel=1e-11)


@pytest.mark.parametrize("name", ["M5", "M6", "M9", "M10", "M11", "M12", "M13"])
def test_medians_of_mixtures_all_over_their_range(name):
    model, random = objective_of(name).model, np.random.default_rng(0)
    space = Space(model.parameters)
    for _ in range(4):
        values = space.values(space.at(random.beta(0.5, 0.5, space.n_free)))
        medians = model.site_classes(*model.own(values)).omegas[-10:]
        assert medians == pytest.approx(mixture_medians(name, values), rel=1e-8)


@pytest.mark.parametrize("name", ["M3(3)", "M2a_rel", "B"])
def test_tidying_orders_the_classes_and_keeps_the_likelihood(name):
    objective = objective_of(name)
    values = values_of(objective) | {
        "omegas": np.array([2, 0.1, 0.5]),
        "omega0": 0.6,
        "omega1": 0.1,
        "omega2": 0.1,
    }
    tidy = objective.model.tidy(values)
    assert objective.mixture(tidy).omegas[0] == 0.1
    assert objective.evaluate(tidy)[0] == pytest.approx(objective.evaluate(values)[0], rel=1e-12)


@pytest.mark.parametrize("name", ["Proportional(3)", "Dual(3x2)", "LineageDual(2x2)"])
def test_tidy_rates_have_mean_one_and_survive_the_vector(name):
    objective = objective_of(name)
    values = values_of(objective)
    tidy = objective.model.tidy(values)
    assert tidy["synonymous_proportions"] @ tidy["synonymous_rates"] == pytest.approx(1)
    assert list(tidy["synonymous_rates"]) == sorted(tidy["synonymous_rates"])
    given = GivenValues("in.codeml", tuple(to_vector(objective.space, tidy)), frozen=True)
    read = VectorReader(given).read(objective.space, name)
    assert objective.evaluate(read)[0] == pytest.approx(objective.evaluate(values)[0], rel=1e-12)
