"""Biopython, unmodified, drives pycodeml through its launcher."""

import os
from contextlib import suppress
from pathlib import Path

import pytest
from Bio.Phylo.PAML import baseml, codeml
from Bio.Phylo.PAML._paml import PamlError
from control.study import SEQUENCES, phylip, simulate, write_study
from nucleotide_study import ROOTED, UNROOTED, write_nucleotide_study
from paml import BASEML
from pipelines.comparing import differences, find_codeml
from running import read_json

# Biopython leaves its null device open.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

TASKS = {
    "one ratio": {"NSsites": [0]},
    "M8": {"NSsites": [8], "ncatG": 3, "omega": 2},
    "list": {"NSsites": [0, 1, 2], "omega": 2},
    "free ratios": {"model": 1, "NSsites": [0]},
    "two ratios": {"model": 2, "NSsites": [0]},
    "branch-site": {"model": 2, "NSsites": [2], "omega": 2},
    "branch-site null": {"model": 2, "NSsites": [2], "fix_omega": 1, "omega": 1},
    "pairwise": {"runmode": -2},
}
# This gene determines every parameter of every model, so that two fits can be compared.
GENE, TREE = simulate(seed=4), "5 1\n((ant, bee), (cod, doe #1), eel);"


def run(command, **options):
    os.makedirs("work", exist_ok=True)
    program = codeml.Codeml("gene.phy", "gene.nwk", "work", "mlc")
    program.set_options(**{"seqtype": 1, "CodonFreq": 2, "model": 0, "omega": 0.4} | options)
    return program.run(command=str(command))


@pytest.mark.parametrize("task", TASKS)
def test_biopython_reads_the_values_of_the_json_and_of_codeml(shims, task):
    write_study(alignment=phylip(GENE), tree=TREE)
    read = run(shims / "codeml", **TASKS[task])
    (dataset,) = read_json(".")["datasets"]
    assert read["version"] == "4.10"
    assert len(dataset["pairs"]) == 10 * (task == "pairwise")
    for pair in dataset["pairs"]:
        first, second = pair["sequences"]
        assert read["pairwise"][first][second]["dS"] == pytest.approx(pair["dS"], abs=1e-4)
    for number, fit in zip(TASKS[task].get("NSsites", []), dataset["fits"], strict=True):
        model = read["NSsites"][number]
        assert model["lnL"] == pytest.approx(fit["lnL"], abs=1e-6)
        assert model["parameters"]["kappa"] == pytest.approx(fit["parameters"]["kappa"], abs=1e-5)
        assert len(model["parameters"]["parameter list"].split()) == fit["np"]
        assert ("omega tree" in model) == task.endswith("ratios")

    paml = find_codeml() or pytest.skip("only the comparison is left: codeml is not installed")
    # codeml starts at random, and now and then stops short of the optimum or crawls for minutes.
    limited = Path("limited-codeml").resolve()
    limited.write_text(f'#!/bin/sh\nulimit -t 20\nexec "{paml}" "$@"\n')
    limited.chmod(0o755)
    found = None
    for _ in range(5):
        with suppress(OSError, PamlError):
            found = differences(read, run(limited, **TASKS[task]) | {"version": "4.10"})
        if found == {}:
            break
    assert found == {}


def test_biopython_sees_a_failure(shims):
    write_study(alignment=phylip(SEQUENCES).replace("A", "J", 1))
    with pytest.raises(PamlError):
        run(shims / "codeml")


# Biopython takes the first line with np decimals for the parameters, from baseml's own files too.
# None of these models has as many as a row of frequencies or of distances.
BASEML_TASKS = {
    "JC69": {"model": 0},
    "HKY85 with errors": {"model": 4, "getSE": 1, "fix_alpha": 0, "alpha": 1},
    "TN93": {"model": 6},
    "F81 with frequencies": {"model": 2, "nhomo": 1},
    "REV with gamma": {"model": 7, "fix_alpha": 0, "alpha": 0.5, "ncatG": 5},
    "clock": {"model": 7, "clock": 1},
}


def run_baseml(command, options):
    os.makedirs("work", exist_ok=True)
    program = baseml.Baseml("gene.phy", "gene.nwk", "work", "mlb")
    program.set_options(**options)
    return program.run(command=str(command))


@pytest.mark.parametrize("task", BASEML_TASKS)
def test_biopython_reads_the_values_of_the_json_and_of_baseml(shims, task):
    options = BASEML_TASKS[task]
    write_nucleotide_study(Path(), tree=ROOTED if "clock" in options else UNROOTED)
    read = run_baseml(shims / "baseml", options)
    (fit,) = read_json(".", "mlb")["datasets"][0]["fits"]
    assert read["version"] == "4.10"
    assert read["lnL"] == pytest.approx(fit["lnL"], abs=1e-6)
    assert len(read["parameters"]["parameter list"].split()) == fit["np"]
    assert ("SEs" in read["parameters"]) == ("getSE" in options)
    for name, key in (("kappa", "kappa"), ("kappas", "kappa"), ("shape", "alpha")):
        if name in fit["parameters"]:
            assert read["parameters"][key] == pytest.approx(fit["parameters"][name], abs=1e-5)

    paml = BASEML or pytest.skip("only the comparison is left: baseml is not installed")
    assert differences(read, run_baseml(paml, options) | {"version": "4.10"}) == {}
