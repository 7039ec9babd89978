"""baseml's files for what baseml itself cannot run, and for what needs no PAML to check."""

import re

import numpy as np
import pytest
from nucleotide_study import N_SITES, ROOTED, phylip, simulate, write_nucleotide_study
from paml import log_likelihoods
from running import pycodeml, read_json


def run(folder, keys, command=("baseml",), **study):
    finished = pycodeml(write_nucleotide_study(folder, keys, **study), *command)
    assert finished.returncode == 0, finished.stderr
    return (folder / "mlb").read_text()


def numbers_after(label, text):
    return [float(x) for x in re.findall(r"\d+\.\d+", text.partition(label)[2].split("\n")[0])]


def test_every_model_and_position_has_its_block(tmp_path):
    keys = "seqtype=0 models=JC,HKY+I+G positions=each"
    text = run(tmp_path, keys, ("run", "baseml.ctl"))
    fits = [fit for dataset in read_json(tmp_path, "mlb")["datasets"] for fit in dataset["fits"]]
    assert log_likelihoods(text) == pytest.approx([fit["lnL"] for fit in fits], abs=1e-6)
    assert re.findall("^Model: (.*)", text, re.MULTILINE) == ["JC", "HKY+I+G"] * 3
    assert re.findall("^Sites: position (.)", text, re.MULTILINE) == ["1", "2", "3"]
    rates, weights = numbers_after("\nrate: ", text), numbers_after("\nfreq: ", text)
    assert np.dot(rates, weights) == pytest.approx(1, abs=1e-4)
    assert numbers_after("invariant sites", text) == weights[-1:]


def test_models_with_a_matrix_on_each_branch(tmp_path):
    study = {"alignment": phylip(simulate()[:3]), "tree": "(ant, bee, cod);"}
    text = run(tmp_path, "seqtype=0 models=GN,BH", ("run", "baseml.ctl"), **study)
    fits = read_json(tmp_path, "mlb")["datasets"][0]["fits"]
    assert log_likelihoods(text) == pytest.approx([fit["lnL"] for fit in fits], abs=1e-6)
    assert text.count("tree length =") == 2


def test_dated_nodes_rescale_the_clock(tmp_path):
    plain = run(tmp_path, "model=4 clock=2", tree=ROOTED)
    dated = run(tmp_path, "model=4 clock=2 getSE=1", tree=ROOTED.replace(";", " @20;"))
    depth, *_, relative, _ = numbers_after("\n", plain.partition("..")[2].partition("6..7")[2])
    first, _, second, _ = numbers_after("Rates for branch groups\n", dated)
    assert (first, second) == pytest.approx((depth / 20, relative * depth / 20), rel=2e-3)
    assert "Node   6 Time  20.00000\n" in dated
    assert len(re.findall(r"^Node .* \+- 0?\d", dated, re.MULTILINE)) == 3


@pytest.mark.parametrize("model", [0, 4])
def test_lnf_adds_up_to_the_likelihood(model, tmp_path):
    text = run(tmp_path, f"model={model}", alignment=phylip(simulate(gaps=True)))
    counts, logs = np.loadtxt(tmp_path / "lnf", skiprows=5, usecols=(1, 2)).T
    assert counts.sum() == N_SITES
    assert [counts @ logs] == pytest.approx(log_likelihoods(text), abs=1e-5)
