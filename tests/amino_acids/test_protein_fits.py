"""Fits of amino-acid models against the textbook twin and codeml."""

import numpy as np
import proteins
import pytest
from paml import log_likelihoods, needs_codeml, run_codeml
from running import read_json

from codeml_like.analyses.site_objective import SiteData, SiteObjective
from codeml_like.analyses.site_search import default_starts
from codeml_like.data.errors import InputError
from codeml_like.engine.autodiff import Traced
from codeml_like.engine.workspace import Workspace

GAMMA = {"fix_alpha": 0, "alpha": 0.5}


@pytest.fixture
def distances(tmp_path):
    matrix = proteins.invented_matrix(5)[0]
    (tmp_path / "grantham.dat").write_text(proteins.dat_text(matrix, []))
    return matrix / matrix.max()


def only_fit(results):
    ((fit,),) = (dataset.fits for dataset in results.datasets)
    assert fit.converged
    return fit


@pytest.mark.parametrize(
    "model, aa_dist, n_free",
    [
        (0, 0, 0),
        (1, 0, 0),
        (2, 0, 0),
        (3, 0, 0),
        (6, 0, 1),
        (6, 1, 2),
        (6, -1, 2),
        (8, 0, 74),
        (9, 0, 189),
    ],
)
def test_likelihood_matches_twin(run, gene, distances, model, aa_dist, n_free):
    sequences = gene.sequences | {"s0": "-*?X" + gene.sequences["s0"][4:]}
    fit = only_fit(run(sequences, model=model, aaDist=aa_dist, fix_blength=2))
    assert fit.n_parameters == n_free
    exchange = gene.matrix[0] if model in (2, 3) else proteins.symmetric(1)
    if model == 6:
        fall = fit.values.get("b", 0) * distances
        exchange = proteins.from_codon(fit.vector[0]) * (1 - fall if aa_dist < 0 else np.exp(-fall))
    if model > 6:
        by_pair = (proteins.from_codon(1)[proteins.BELOW] + (model == 9) > 0) * 1.0
        by_pair[np.setdiff1d(np.flatnonzero(by_pair), [180])] = fit.vector  # V-I stays at 1
        exchange = proteins.symmetric(by_pair)
    given = {0: np.full(20, 0.05), 2: gene.matrix[1]}
    frequencies = given.get(model, proteins.observed(sequences.values()))
    expected = proteins.log_likelihood(gene.tree, sequences, exchange, frequencies)
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-6)


def test_partial_ambiguities(run, gene):
    sequences = gene.sequences | {"s1": "BZJ" + gene.sequences["s1"][3:]}
    expected = proteins.log_likelihood(gene.tree, sequences, *gene.matrix)
    fit = only_fit(run(sequences, model=2, fix_blength=2))
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("model, aa_dist", [(6, 1), (6, -1), (9, 0)])
def test_gradient(run, distances, model, aa_dist):
    results = run(model=model, aaDist=aa_dist, **GAMMA)
    job, (alignment, (tree,)) = results.job, results.job.datasets[0][:2]
    objective = SiteObjective(SiteData(alignment, job.options, Workspace()), tree, job.models[0])
    space = objective.space
    flat = Traced(space.flatten(default_starts(objective)[0]), [])
    objective.evaluate(space.values(flat)).log_likelihood.backward()
    step = 1e-5 * flat.value * np.random.default_rng(0).normal(size=space.n_free)
    up, down = (objective.evaluate(space.values(flat.value + s))[0] for s in (step, -step))
    assert flat.adjoint @ step == pytest.approx((up - down) / 2, rel=1e-5)


@needs_codeml
@pytest.mark.parametrize(
    "keys",
    [
        {"model": 3, **GAMMA},
        {"model": 6, "aaDist": 1, "icode": 1},
        {"model": 0, "Malpha": 1, **GAMMA},
    ],
    ids=str,
)
def test_optimum_matches_codeml(run, gene, distances, tmp_path, keys):
    text = proteins.phylip(gene.sequences, " G\nG 2 50 100" * ("Malpha" in keys))
    fit = only_fit(run(text, **keys))
    run_codeml(tmp_path)
    (theirs,) = log_likelihoods((tmp_path / "mlc").read_text())
    assert -1e-5 < fit.log_likelihood - theirs < 0.004


def test_genes_with_all_of_their_own_add_up(run, gene):
    text = proteins.phylip(gene.sequences, " G\nG 2 50 100")
    fit = only_fit(run(text, model=3, Mgene=2, fix_blength=2))
    first = {name: letters[:50] for name, letters in gene.sequences.items()}
    frequencies = proteins.observed(first.values())
    expected = proteins.log_likelihood(gene.tree, first, gene.matrix[0], frequencies)
    assert fit.by_site[:50].sum() == pytest.approx(expected, abs=1e-6)
    assert len(run(text, model=3, Mgene=1).datasets) == 2


def test_estimated_matrix_and_values_can_be_used_again(run, tmp_path):
    fit = only_fit(run(model=9))
    again = only_fit(run(model=2, aaRatefile="AAratefile.dat"))
    assert again.log_likelihood == pytest.approx(fit.log_likelihood, abs=0.05)
    (tmp_path / "in.codeml").write_text(" ".join(map(str, [-1, *fit.vector])))
    assert only_fit(run(model=9)).log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-8)


def test_translation(run, gene):
    codon = {letter: codon for codon, letter in proteins.CODE.items()}
    coding = {n: "CCN" + "".join(map(codon.get, s)) + "TAA" for n, s in gene.sequences.items()}
    coding["s0"] = "TGA" + coding["s0"][3:]
    protein = {n: ("-" if n == "s0" else "P") + s + "-" for n, s in gene.sequences.items()}
    results = run(coding, seqtype=3, model=2)
    assert "1 stop codon" in results.warnings[0]
    assert only_fit(results).log_likelihood == only_fit(run(protein, model=2)).log_likelihood
    assert run(coding, seqtype=3, cleandata=1).job.datasets[0].alignment.n_sites == 150


def test_simulated_tests(run, tmp_path):
    analyses = "goldman-cox parametric-bootstrap"
    run(models="Empirical empirical+G", analysis=analyses, replicates=9)
    (dataset,) = read_json(tmp_path)["datasets"]
    assert dataset["tests"][0]["distribution"] == "chibar2(1)"
    assert dataset["parametric_bootstrap"][0]["p_value"] == pytest.approx(0.1)
    assert len(dataset["goldman_cox"]) == 2


def test_search_needs_no_tree(run):
    given = only_fit(run(model=2))
    found = only_fit(run(model=2, runmode=4, treefile=None))
    assert found.log_likelihood > given.log_likelihood - 1e-4


def test_biopython_reads_the_results(run, tmp_path):
    codeml = pytest.importorskip("Bio.Phylo.PAML.codeml")
    fit = only_fit(run(model=3, getSE=1, RateAncestor=1, **GAMMA))
    read = codeml.read(tmp_path / "mlc")
    assert read["NSsites"][0]["lnL"] == pytest.approx(fit.log_likelihood, abs=1e-6)
    rows = run(model=2, runmode=-2).datasets[0].distances
    names = run(model=2, runmode=-2).job.datasets[0].alignment.names
    read = codeml.read(tmp_path / "mlc")["distances"]
    assert read["ml"][names[3]][names[1]] == round(rows[3][1], 4) > read["raw"][names[3]][names[1]]


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"model": 5}, "FromCodon0 is not supported"),
        ({"aaRatefile": "lg.dat"}, "needs a matrix"),
        ({"models": "LG+G"}, "write Empirical"),
        ({"NSsites": 2}, "for codons"),
        ({"model": 9, "runmode": -2}, "models 0 to 3"),
        ({"runmode": -2, **GAMMA}, "cannot give alpha"),
        ({"analysis": "misfits"}, "analyses for amino acids"),
        ({"seqtype": 3}, "set seqtype = 2"),
        ({"sequences": {"a": "ACGTTA", "b": "ACGUTA"}, "seqtype": None, "NSsites": 2}, "holds DNA"),
    ],
)
def test_refusals(run, keys, words):
    with pytest.raises(InputError, match=words):
        run(**keys)
