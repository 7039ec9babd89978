"""Biopython, unmodified, drives pycodeml through its launcher."""

import os

import pytest
from Bio.Phylo.PAML import codeml
from Bio.Phylo.PAML._paml import PamlError
from control.study import SEQUENCES, phylip, simulate, write_study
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
    # codeml starts at random, and now and then stops short of the optimum.
    for _ in range(4):
        found = differences(read, run(paml, **TASKS[task]) | {"version": "4.10"})
        if not found:
            break
    assert found == {}


def test_biopython_sees_a_failure(shims):
    write_study(alignment=phylip(SEQUENCES).replace("A", "J", 1))
    with pytest.raises(PamlError):
        run(shims / "codeml")
