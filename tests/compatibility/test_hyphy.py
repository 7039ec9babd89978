"""Synonymous rate variation and RELAX against values from HyPhy and from the papers."""

import csv
from functools import cache

import genes
import numpy as np
import pytest
from running import pycodeml, read_json
from shared import SHARED, needs_shared

from codeml_like.analyses.gene import Objective
from codeml_like.data.foreground import label_foreground
from codeml_like.engine.parameters import LENGTHS
from codeml_like.models import codon_matrix
from codeml_like.models.catalogue import choose_model

pytestmark = needs_shared
DATA = SHARED / "data" / "hyphy"
BIRDS_AND_FROGS = "clade(duck, xenlaev)"
# HyPhy's own, inexact solution of CF3x4 for beta-globin.
HYPHY_CF3X4 = [
    [0.15951558, 0.22523924, 0.23095792, 0.38428726],
    [0.30256917, 0.20506467, 0.34269250, 0.14967366],
    [0.26063604, 0.33384603, 0.06272992, 0.34278801],
]


@cache
def beta_globin():
    alignment = genes.read_alignment((DATA / "bglobin.phy").read_text())
    tree = genes.read_tree((DATA / "bglobin.nwk").read_text(), alignment.names)
    return alignment, label_foreground(tree, alignment.names, BIRDS_AND_FROGS)


def at_equal_times(name, frequencies, **values):
    """lnL when every branch has the synonymous time 0.5 in HyPhy's unscaled matrix."""
    alignment, tree = beta_globin()
    gene = genes.make_gene(alignment, tree, codon_matrix.MatrixOptions(frequencies, general=True))
    objective = Objective(gene, choose_model(name).on(tree))
    values = {name: np.array(value, float) for name, value in values.items()}
    values["exchangeabilities"] = np.array([0.8, 0.4, 0.5, 0.7, 0.3])
    # There, TTT changes to TTC at the rate 0.8 times the frequency of C at the third position.
    pi = gene.matrix.frequencies
    scale = 0.8 * pi[1 + 4] / pi[4:8].sum() / gene.matrix.rates(values).synonymous[0]
    values[LENGTHS] = 0.5 * scale * objective.mixture(values).flux[objective.branch_types]
    return objective.evaluate(values).log_likelihood


def test_rate_models_at_fixed_values():
    omegas = {"proportions": [0.3, 0.6, 0.1], "omegas": [0.01, 0.2, 1.2]}
    speeds = {"synonymous_proportions": [0.6, 0.3, 0.1], "synonymous_rates": [0.5, 1, 4]}
    found = [
        at_equal_times("Constant", "F3x4MG", omega=0.25),
        at_equal_times("Nonsynonymous(3)", "F3x4MG", **omegas),
        at_equal_times("Dual(3x3)", "F3x4MG", **omegas, **speeds),
    ]
    assert found == pytest.approx([-4035.180919, -3932.642724, -3906.063457], abs=1e-5)


@pytest.mark.parametrize(
    ("k", "hyphy", "exact"),
    [
        (1, -3967.967615, -3967.958767),
        (0.5, -3969.294248, -3969.285075),
        (2, -3982.163120, -3982.156808),
    ],
)
def test_relax_at_fixed_values(k, hyphy, exact, monkeypatch):
    values = {"proportions": [0.3, 0.6, 0.1], "omega1": 0.01, "omega2": 0.2, "omega3": 1.2, "k": k}
    assert at_equal_times("RELAX", "CF3x4MG", **values) == pytest.approx(exact, abs=1e-5)
    monkeypatch.setattr(
        "codeml_like.models.frequencies.stop_corrected",
        lambda seen, _: seen._replace(by_position=np.array(HYPHY_CF3X4)),
    )
    assert at_equal_times("RELAX", "CF3x4MG", **values) == pytest.approx(hyphy, abs=1e-5)


def run(folder, gene="bglobin", **keys):
    keys = {"seqfile": DATA / f"{gene}.nex", "outfile": "mlc", "seqtype": 1, "CodonFreq": 5} | keys
    (folder / "codeml.ctl").write_text("".join(f"{key} = {x}\n" for key, x in keys.items()))
    assert pycodeml(folder).returncode == 0
    (result,) = read_json(folder)["datasets"]
    assert all(fit["converged"] for fit in result["fits"])
    return result


def test_beta_globin_gives_the_papers_aic_and_sites(tmp_path):
    result = run(tmp_path, hkyREV=1, models="Nonsynonymous(3) Dual(3x3) LineageDual(3x3)")
    _, dual, lineage = fits = result["fits"]
    assert [fit["np"] for fit in fits] == [41, 45, 75]
    assert [fit["AIC"] for fit in fits[:2]] == pytest.approx([7400.66, 7388.23], abs=0.02)
    assert lineage["lnL"] > -3622.32
    assert [(t["df"], round(t["p_value"], 4)) for t in result["tests"]] == [(4, 4e-4), (30, 0.0051)]
    assert dual["rate_variation"]["nonsynonymous_cv"] == pytest.approx(1.232, abs=0.01)
    assert result["site_support"][0]["lost"] == [7, 67, 85, 123]
    assert ": 7S, 67G, 85T, 123P\n" in (tmp_path / "mlc.summary.txt").read_text()
    with (tmp_path / "mlc.sites.tsv").open() as file:
        rows = {(row["model"], row["site"]): row for row in csv.DictReader(file, delimiter="\t")}
    columns = ("p_selected", "bayes_factor", "mean_synonymous", "mean_nonsynonymous", "mean_omega")
    found = [float(rows["Dual(3x3)", "85"][column]) for column in columns]
    assert found == pytest.approx([0.024, 0.38, 6.13, 0.821, 0.281], rel=0.02)


@pytest.mark.parametrize(
    ("keys", "best"),
    [
        ({"models": "Constant", "fix_kappa": 1, "kappa": 1}, [-3818.6290]),
        ({"models": "Constant"}, [-3784.2302]),
        ({"models": "Constant Nonsynonymous(3)", "CodonFreq": 2}, [-3815.5141, -3687.0639]),
        ({"models": "Constant Proportional(3)", "hkyREV": 1}, [-3768.2428, -3712.2006]),
        (
            {"models": "Nonsynonymous(3x3)+G Dual(3x3)+G Dual(3x3)+G+I", "hkyREV": 1},
            [-3663.7925, -3664.5162, -3661.9203],
        ),
    ],
)
def test_other_cores_and_distributions(keys, best, tmp_path):
    assert [fit["lnL"] for fit in run(tmp_path, **keys)["fits"]] == pytest.approx(best, abs=1e-3)


def test_adh_has_no_significant_synonymous_variation(tmp_path):
    result = run(tmp_path, "adh", hkyREV=1, models="M3(3) M3wdS(3)")
    null, alternative = (fit["lnL"] for fit in result["fits"])
    assert (null, alternative) == pytest.approx((-4586.2388, -4583.4126), abs=0.01)
    assert result["tests"][0]["p_value"] == pytest.approx(0.23, abs=0.01)


@pytest.mark.parametrize("models", ["RELAX_null RELAX", "RELAX", "RELAX_null"])
def test_relax_finds_the_better_optima(models, tmp_path):
    result = run(tmp_path, hkyREV=1, CodonFreq="CF3x4MG", models=models, foreground=BIRDS_AND_FROGS)
    best = {"RELAX_null": (-3675.2483, 1), "RELAX": (-3671.9703, 0.587)}
    for fit in result["fits"]:
        assert (fit["lnL"], fit["parameters"]["k"]) == pytest.approx(best[fit["model"]], abs=0.002)
