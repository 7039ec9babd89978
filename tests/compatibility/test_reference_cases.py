"""Whole output files against those that codeml 4.10.10 wrote for the same control files."""

import re

import numpy as np
import pytest
from paml import lay_out_case, log_likelihoods, read_output
from running import pycodeml, read_json
from shared import SHARED, needs_shared

pytestmark = needs_shared

SUPPORTED_EXTENDED = (
    "ambiguity_hepatitisD codonfreq4_f1x4mg codonfreq5_f3x4mg hkyrev icode4 icode5 icode8 "
    "in_codeml_fixed in_codeml_start input_fasta input_interleaved input_nexus method1_coxi "
    "method1_encenv ndata_plain several_trees verbose"
)
CASES = [f"core/{path.name}" for path in sorted(SHARED.glob("cases/core/*"))]
CASES += [f"extended/{name}" for name in SUPPORTED_EXTENDED.split()]

# Where codeml stopped at a lower optimum: the place of the fit, and the best lnL known.
BETTER = {
    "core/sites_bglobin": {2: -3712.548971},
    "core/sites_hiv": {3: -1105.490754, 4: -1115.357449},
}
# Only the sum of the two branches at a root is identifiable.
ROOTED = ("core/rooted_clock0_lysozyme", "core/m2a_rel_ecp")

NUMBER = re.compile(r"-?\d+\.\d+|(?<=#)[\d.e-]+(?= )")


def comparable(text):
    """Without the deliberate changes of layout, and what differs between any two runs."""
    for pattern, replacement in (
        (r"\(in paml version .*?\)", ""),
        (r"\nTime used.*\n|check convergence\.\.\n|^Model \d+:.*\n", ""),
        (r" w ratios as labels for TreeView:", ""),
        (r" \( ?\d+\)(?= |$)", ""),  # the likeliest class, among equals at a site without data
        (r"(?<=\d)\*+", lambda stars: " " * len(stars[0])),
        (r"^ +\d+ [A-Z*-] +0\.50[0-5].*\n", ""),  # sites on the edge of being listed
    ):
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return re.split(r"^NSsites Model", text, flags=re.MULTILINE)


def assert_same(ours, theirs, check_numbers, place):
    ours, theirs = ours.split("\n"), theirs.split("\n")
    for line, expected in zip(ours, theirs, strict=True):
        assert NUMBER.sub("", line).split() == NUMBER.sub("", expected).split(), place
        if check_numbers:
            words = NUMBER.findall(expected)
            wanted = np.array(words, dtype=float)
            last_digit = np.array([10.0 ** -len(word.partition(".")[2]) for word in words])
            allowed = 0.01 * np.abs(wanted) + np.maximum(1.01 * last_digit, 2e-5)
            if re.match(r" *\d+ [A-Z*-] |[wp]\w? ?: +0\.\d{3} | 0\.\d{3}( |$)", line):
                allowed = np.maximum(allowed * (wanted > 1), 0.005)  # posterior probabilities
            if re.match(r" +\d[* ] +-\d+\.\d{3} ", line):
                allowed[-2:] = 0.03  # resampled
            if place == "rst1" and re.search(r"\t\d\t-\d+\.\d{3}(\t0\.\d{3})+$", line):
                allowed[-3:] = 0.03
            found = np.array(NUMBER.findall(line), dtype=float)
            assert (np.abs(found - wanted) <= allowed).all(), f"{place}\n{line}\n{expected}"


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    expected = SHARED / "cases" / case / "expected"
    folder = lay_out_case(expected.parent, tmp_path)
    finished = pycodeml(folder)
    assert (finished.returncode, finished.stderr) == (0, "")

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
