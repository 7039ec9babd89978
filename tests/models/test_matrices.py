"""Frequency parameters and aaDist, against the published formulas and finite differences."""

import genes
import numpy as np
import pytest
from reference import codon_model
from scipy.linalg import expm

from codeml_like.analyses.divergence import divergence, divergence_errors
from codeml_like.analyses.first_guess import first_guess
from codeml_like.analyses.gene import Objective
from codeml_like.analyses.job import GivenValues
from codeml_like.analyses.simulation import model_generator
from codeml_like.analyses.vectors import VectorReader, to_vector
from codeml_like.control.distance_files import read_distances, read_pair_classes
from codeml_like.data.dat_files import read_triangle
from codeml_like.data.errors import InputError
from codeml_like.data.genetic_code import AMINO_ACIDS
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.parameters import LENGTHS
from codeml_like.models.catalogue import choose_model
from codeml_like.models.codon_matrix import MatrixOptions
from codeml_like.models.replacements import Replacements

NEWICK = "((s1:0.2,s2:0.3)#1:0.2,s3:0.4,s4:0.3);"
TREE = genes.read_tree(NEWICK, genes.names_of(4))
ALIGNMENT = genes.read_alignment(genes.simulate(np.random.default_rng(1), NEWICK, 60))
CODE = codon_model.translation(0)
BASES = np.array([["TCAG".index(base) for base in codon] for codon in CODE])
RESIDUES = np.array([AMINO_ACIDS.index(residue) for residue in CODE.values()])
DISTANCES = np.abs(np.subtract.outer(np.arange(20), np.arange(20))) / 19
CLASSES = np.add.outer(np.arange(20), np.arange(20)) % 3
REPLACEMENTS = {
    "geometric": Replacements("geometric", "d.dat", DISTANCES),
    "linear": Replacements("linear", "d.dat", DISTANCES),
    "classes": Replacements("classes", "OmegaAA.dat", CLASSES),
}
ESTIMATED = ("F1x4", "F3x4", "Fcodon", "F1x4MG", "F3x4MG", "FMutSel0", "FMutSel")


def objective_of(name, frequencies, is_estimated=True, form=None):
    options = MatrixOptions(frequencies, False, None, is_estimated, REPLACEMENTS.get(form))
    return Objective(genes.make_gene(ALIGNMENT, TREE, options), choose_model(name).on(TREE))


def values_of(objective):
    values = genes.random_values(np.random.default_rng(2), objective.space, {})
    return values | {LENGTHS: TREE.lengths}


def textbook(frequencies, matrices):
    """lnL with an unscaled matrix on each branch, whose diagonal is yet to be filled in."""
    n_changes = (BASES[:, None] != BASES).sum(axis=2)
    transitions = []
    for q, length in zip(matrices, TREE.lengths, strict=True):
        q = q * (n_changes > 0)
        scale = frequencies @ (q * n_changes).sum(axis=1)
        transitions.append(expm((q - np.diag(q.sum(axis=1))) * length / scale))
    tips = np.eye(len(CODE))[ALIGNMENT.states[ALIGNMENT.codons]]
    return codon_model.prune(TREE, tips, transitions, frequencies).sum()


@pytest.mark.parametrize("name", ["M0", "M0wDT"])
@pytest.mark.parametrize("model", ESTIMATED)
def test_estimated_frequencies_follow_their_definitions(model, name):
    """From the printed vector, which has codeml's ratios and fitnesses."""
    objective = objective_of(name, model)
    values = values_of(objective)
    hits = (1, values.get("alpha", 0), values.get("beta", 0))
    own = to_vector(objective.space, values)[TREE.n_branches + 1 : -3 if hits[1] else -1]

    n_ratios = 0 if model == "Fcodon" else 9 if "F3x4" in model else 3
    ratios = np.resize(own[:n_ratios], (3, 3)) if n_ratios else np.ones((3, 3))
    bases = np.column_stack([ratios, np.ones(3)]) / (1 + ratios.sum(axis=1, keepdims=True))
    fitnesses = np.append(own[n_ratios:], 0)
    fitnesses = fitnesses[RESIDUES] if model == "FMutSel0" else np.resize(fitnesses, len(CODE))
    frequencies = bases[range(3), BASES].prod(axis=1) * np.exp(fitnesses)
    frequencies /= frequencies.sum()

    by_base = bases if model.endswith("MG") or "Mut" in model else None
    q = codon_model.rate_matrix(CODE, frequencies, values["kappa"], values["omega"], by_base, hits)
    if "Mut" in model:
        assert frequencies.min() > 1e-6
        gains = fitnesses - fitnesses[:, None] + 1e-300
        q *= gains / -np.expm1(-gains)
    expected = textbook(frequencies, [q] * TREE.n_branches)
    assert objective.evaluate(values).log_likelihood == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("form", "name"), [*((f, "M0") for f in REPLACEMENTS), ("classes", "branch")]
)
def test_omega_follows_the_amino_acids(form, name):
    objective = objective_of(name, "Fequal", False, form)
    values = values_of(objective)
    if form == "classes":
        tables = values["class_omegas"].reshape(-1, 3)[:, CLASSES]
    else:
        decay = values["b"] * DISTANCES
        tables = [values["a"] * (1 - decay if form == "linear" else np.exp(-decay))]
    equal = np.full(len(CODE), 1 / len(CODE))
    neutral = codon_model.rate_matrix(CODE, equal, values["kappa"], 1.0)
    is_silent = np.equal.outer(RESIDUES, RESIDUES)
    by_type = [neutral * np.where(is_silent, 1, t[np.ix_(RESIDUES, RESIDUES)]) for t in tables]
    expected = textbook(equal, [by_type[kind] for kind in objective.branch_types])
    assert objective.evaluate(values).log_likelihood == pytest.approx(expected, rel=1e-10)
    ratios = [q[~is_silent].sum() / neutral[~is_silent].sum() for q in by_type]
    assert objective.mixture(values).mean_omegas == pytest.approx(ratios)


@pytest.mark.parametrize(
    "case",
    [
        *(("M0", model) for model in ESTIMATED),
        *((name, "FMutSel") for name in ("M2a", "A", "CmC", "RELAX", "Dual(2x2)", "RaMoSSwDT")),
        ("M8", "FMutSel", False),
        ("M1a", "FMutSel0", False),
        ("M0", "FMutSel", True, "geometric"),
        ("M0+G", "F3x4", True, "linear"),
        ("branch", "F3x4", True, "classes"),
    ],
    ids=str,
)
def test_gradient_matches_finite_differences(case):
    objective = objective_of(*case)
    space, random = objective.space, np.random.default_rng(3)

    def total(flat):
        return objective.evaluate(space.values(flat)).log_likelihood

    flat = space.flatten(values_of(objective))
    traced = Traced(flat, [])
    total(traced).backward()
    for name in space.estimated:
        step = np.zeros(len(flat))
        step[space.places[name]] = 1e-5
        step *= flat * space.is_free * random.uniform(-1, 1, len(flat))
        expected = (total(flat + step) - total(flat - step)) / 2
        assert traced.adjoint @ step == pytest.approx(expected, rel=1e-5, abs=1e-10), name


@pytest.mark.parametrize("model", ["F3x4", "Fcodon", "FMutSel0", "FMutSel"])
def test_the_printed_vector_reads_back(model):
    objective = objective_of("M1a", model)
    values = values_of(objective)
    given = GivenValues("in.codeml", tuple(to_vector(objective.space, values)), True)
    again = VectorReader(given).read(objective.space, "M1a")
    assert objective.evaluate(again)[0] == pytest.approx(objective.evaluate(values)[0], rel=1e-12)


def test_richer_frequencies_fit_at_least_as_well():
    def best(*options):
        summit = genes.make_search(ALIGNMENT, objective_of("M0", *options).gene).baseline
        assert summit.converged
        return summit.log_likelihood

    assert best("F1x4MG", False) < best("F1x4MG") < best("FMutSel0") < best("FMutSel")
    assert best("FMutSel", False) < best("FMutSel")
    assert best("Fcodon", False) < best("Fcodon")


def test_simulation_starts_from_the_fitted_frequencies():
    objective = objective_of("M0", "F1x4")
    values = first_guess(objective.gene) | {"base_ratios": np.array([1.0, 7.0, 1.0])}
    generator = model_generator(objective.gene, objective.model, values)
    states = generator.draw(2000, np.random.default_rng(4)).states
    assert (BASES[states] == 1).mean() == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("form", [None, "classes"])
def test_errors_of_dn_and_ds_carry_each_branch_own_omega(form):
    objective = objective_of("branch", "F3x4", False, form)
    space, values = objective.space, values_of(objective)

    def table(flat):
        mixture = objective.mixture(space.values(flat))
        omegas = mixture.mean_omegas[objective.branch_types]
        return divergence(mixture.rates, omegas, flat[space.places[LENGTHS]], 60)

    flat = space.flatten(values)
    steps = 1e-6 * np.eye(len(flat))
    steps[space.places["kappa"]] = 0
    slopes = np.array([np.subtract(table(flat + s)[4:], table(flat - s)[4:]) for s in steps]) / 2e-6
    root = np.random.default_rng(5).normal(size=(len(flat), len(flat)))
    expected = np.linalg.norm(np.tensordot(root, slopes, 1), axis=0)
    found = divergence_errors(objective, values, table(flat), root.T @ root)
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_triangle_is_read_up_to_its_notes(tmp_path):
    text = "\n".join(map(str, range(1, 193))) + "\n\nAla Arg 7\n"
    matrix, rest = read_triangle(text, "x.dat")
    assert (matrix[1, 0], matrix[0, 2], matrix[19, 18], rest.tolist()) == (1, 2, 190, [191, 192])
    (tmp_path / "miyata.dat").write_bytes(text.encode() + b"caf\xe9")
    assert read_distances(tmp_path, -2) == pytest.approx(matrix / 190)
    with pytest.raises(InputError, match=r"grantham\.dat: aaDist = 1 reads"):
        read_distances(tmp_path, 1)


@pytest.mark.parametrize(
    ("text", "problem"),
    [("1 2\n3 x", "line 2: 'x'"), ("1 -2", "number 2"), ("1 2", "after 2"), ("0 " * 190, "are 0")],
)
def test_a_faulty_triangle_is_refused(text, problem):
    with pytest.raises(InputError, match=problem):
        read_triangle(text, "x.dat")


def test_classes_of_pairs_are_read(tmp_path):
    warnings = []
    assert read_pair_classes(tmp_path, warnings.append) is None
    assert "OmegaAA.dat is not in" in warnings[0]
    (tmp_path / "OmegaAA.dat").write_text("3\n\n1: RK de\n2: AV\n0: all others\nNotes: 1: AG")
    classes = read_pair_classes(tmp_path, warnings.append)
    assert (classes[1, 11], classes[6, 3], classes[19, 0], classes.sum()) == (1, 1, 2, 8)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("two", "number of classes"),
        ("3\n1: RK", "class 2 should come"),
        ("2\n1:", "lists no pair"),
        ("2\n1: RK KR", "KR is listed twice"),
        ("2\n1: RB", "line 2: 'RB' is not a pair"),
    ],
)
def test_faulty_classes_are_refused(text, problem, tmp_path):
    (tmp_path / "OmegaAA.dat").write_text(text)
    with pytest.raises(InputError, match=problem):
        read_pair_classes(tmp_path, genes.ignore)
