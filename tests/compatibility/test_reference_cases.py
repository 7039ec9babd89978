"""Whole output files against those that PAML 4.10.10 wrote for the same control files."""

import re

import pytest
from paml import assert_same, comparable, lay_out_case, log_likelihoods, read_output
from running import pycodeml, read_json
from shared import SHARED, needs_shared

pytestmark = needs_shared

SUPPORTED_EXTENDED = (
    "ambiguity_hepatitisD codonfreq4_f1x4mg codonfreq5_f3x4mg hkyrev icode4 icode5 icode8 "
    "in_codeml_fixed in_codeml_start input_fasta input_interleaved input_nexus method1_coxi "
    "method1_encenv ndata_plain several_trees verbose ancestor_m0 ancestor_m2a clock1 codon_gamma "
    "fix_blength3 getse mgene0 mgene1 mgene2 mgene3 mgene4 tree_search "
    "aa_ancestor aa_jtt aa_mtmam_f_gamma aa_poisson aa_proportional seqtype3_lg_gamma"
)
CASES = [f"core/{path.name}" for path in sorted(SHARED.glob("cases/core/*"))]
CASES += [f"extended/{name}" for name in SUPPORTED_EXTENDED.split()]
BASEML_CASES = [path.name for path in sorted(SHARED.glob("cases/baseml/*"))]

# Where codeml stopped at a lower optimum: the place of the fit, and the best lnL known.
BETTER = {
    "core/sites_bglobin": {2: -3712.548971},
    "core/sites_hiv": {3: -1105.490754, 4: -1115.357449},
}
# Cases with numbers that differ on purpose, as the docs list, and their better optima.
WITH_FAULTS = {
    "aa_pairwise": {},
    "branch_site_B": {},
    "nssites_4_5_6": {0: -517.784954},
    "nssites_9_to_13": {
        0: -517.564915,
        1: -517.564638,
        2: -517.563845,
        3: -517.5787,
        4: -517.57734,
    },
    "pairwise_bayes": {},
}
# Only the sum of the two branches at a root is identifiable.
ROOTED = ("core/rooted_clock0_lysozyme", "core/m2a_rel_ecp")


def run_case(case, tmp_path, *arguments):
    """The folders of our files and of PAML's."""
    expected = SHARED / "cases" / case / "expected"
    folder = lay_out_case(expected.parent, tmp_path)
    finished = pycodeml(folder, *arguments)
    assert (finished.returncode, finished.stderr) == (0, "")
    return folder, expected


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    folder, expected = run_case(case, tmp_path)
    ours, theirs = (log_likelihoods(read_output(place / "mlc")) for place in (folder, expected))
    better = BETTER.get(case, {})
    for index, (found, stored) in enumerate(zip(ours, theirs, strict=True)):
        # Collapsed branches may be shorter than codeml's, which gains a little.
        assert -1e-5 < found - better.get(index, stored) < 0.004
    assert all(fit["converged"] for d in read_json(folder)["datasets"] for fit in d["fits"])

    names = {path.name.removesuffix(".gz") for path in expected.iterdir()}
    for name in sorted(names - {"stdout.txt"}):
        blocks = (comparable(read_output(place / name)) for place in (folder, expected))
        has_every_fit = name in ("rst1", "lnf")
        for index, pair in enumerate(zip(*blocks, strict=True)):
            if index - 1 not in better:
                unidentified = case in ROOTED and name in ("mlc", "rst1")
                assert_same(*pair, not unidentified and not (better and has_every_fit), name)


def headings(text):
    """The words of each line that starts with one."""
    lines = re.findall(r"(?m)^[A-Za-z].*", "".join(comparable(text)))
    return [re.findall(r"[A-Za-z]{3,}", line.replace("nan", "")) for line in lines]


@pytest.mark.parametrize("case", WITH_FAULTS)
def test_case_in_which_codeml_has_a_fault(case, tmp_path):
    folder, expected = run_case(f"extended/{case}", tmp_path)
    ours, theirs = (log_likelihoods(read_output(place / "mlc")) for place in (folder, expected))
    best = [WITH_FAULTS[case].get(index, stored) for index, stored in enumerate(theirs)]
    assert ours == pytest.approx(best, abs=0.002)
    for name in sorted({path.name.removesuffix(".gz") for path in expected.iterdir()}):
        if name != "stdout.txt":
            found, stored = (headings(read_output(place / name)) for place in (folder, expected))
            assert found == stored, name


@pytest.mark.parametrize("case", BASEML_CASES)
def test_baseml_case(case, tmp_path):
    folder, expected = run_case(f"baseml/{case}", tmp_path, "baseml")
    ours, theirs = (log_likelihoods(read_output(place / "mlb")) for place in (folder, expected))
    assert ours == pytest.approx(theirs, abs=2e-5)
    assert "check convergence" not in read_output(folder / "mlb")
    for name in sorted({path.name for path in expected.iterdir()} - {"stdout.txt"}):
        (found,), (stored,) = (comparable(read_output(at / name)) for at in (folder, expected))
        assert_same(found, stored, True, name)
