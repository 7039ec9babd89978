"""Every example runs, and finds what its data were simulated with."""

import shutil
from pathlib import Path

import pytest
from running import pycodeml, read_json

EXAMPLES = Path(__file__).resolve().parents[1] / "ctl_examples"

SIGNIFICANT = {
    "sites": {("M2a", None), ("M8", None)},
    "false_detection": {("M0wDT", None)},
    "branch_site": {("A", None)},
    "synonymous_rates": {("Dual(3x3)", None)},
    "nucleotides": {("HKY+G", None), ("GTR+G", None)},
    "relax": {("RELAX", None)},
    "every_branch": {("A", "stem(s1, s3)")},
}
EXCEEDS_LOAD = {"load": [True], "false_detection": [False]}


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in EXAMPLES.glob("*.ctl")} - {"simulate"})
)
def test_example(name, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "ctl_examples")
    with (folder / f"{name}.ctl").open("a") as file:
        file.write("replicates = 20\n" * (name != "yn00"))
    finished = pycodeml(tmp_path, "run", f"ctl_examples/{name}.ctl")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert f"`{name}.ctl`" in (EXAMPLES / "README.md").read_text()
    (result,) = read_json(folder, f"{name}.out")["datasets"]
    fits = result["fits"] + result.get("pairs", [])
    assert fits or result["embedding"]
    assert all(fit["converged"] for fit in fits)
    assert [load["exceeds_load"] for load in result.get("load", [])] == EXCEEDS_LOAD.get(name, [])
    if name in SIGNIFICANT:
        tests = [
            test for test in result["tests"] if (test["p_value_holm"] or test["p_value"]) < 0.01
        ]
        assert {(test["alternative"], test["foreground"]) for test in tests} == SIGNIFICANT[name]


def test_simulation_example(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "ctl_examples")
    assert pycodeml(tmp_path, "simulate", "ctl_examples/simulate.ctl").returncode == 0
    assert (folder / "simulate.out.sim3.fasta").read_text().count(">") == 10
