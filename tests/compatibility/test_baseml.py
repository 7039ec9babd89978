"""`pycodeml baseml` against an installed baseml, on simulated data with gaps and ambiguities."""

import re

import pytest
from nucleotide_study import ROOTED, UNROOTED, phylip, simulate, write_nucleotide_study
from paml import BASEML, assert_same, comparable, log_likelihoods, needs_baseml, run_paml
from running import pycodeml

pytestmark = needs_baseml

GAPPY = simulate(gaps=True)
GENES = {"alignment": phylip(GAPPY, "G\nG 2 900 600")}
CODING = {"alignment": phylip(GAPPY, "GC")}
CLOCK = {"tree": ROOTED}
TWO_TREES = {"tree": UNROOTED + "\n((ant, cod), bee, (doe, eel));"}
GAMMA = "fix_alpha=0 alpha=0.5 ncatG=3"

RUNS = {
    "model=0 verbose=2": {},
    f"model=0 cleandata=1 {GAMMA}": {},
    "model=1 fix_kappa=1 kappa=3 verbose=0": {},
    "model=2 nhomo=1": {},
    "model=3 fix_alpha=1 alpha=0.7 fix_blength=1": {},
    "model=4 fix_blength=2": {},
    "model=4 fix_blength=3": {},
    "model=5 nhomo=1": {},
    f"model=7 nhomo=1 {GAMMA}": {},
    "model=6 getSE=2": {},
    "model=0 Mgene=0 verbose=2": GENES,
    f"model=4 Mgene=1 {GAMMA}": GENES,
    f"model=7 Mgene=2 Malpha=1 {GAMMA}": GENES,
    "model=6 Mgene=3": GENES,
    "model=7 Mgene=4 icode=0": CODING,
    "model=8": {"alignment": phylip(simulate(seed=3, gaps=True))},
    f"model=4 clock=1 getSE=1 {GAMMA}": {"tree": ROOTED.replace(" #1", "")},
    "model=4 clock=2": CLOCK | GENES,
    "model=1 ndata=2": {"alignment": phylip(GAPPY) + phylip(simulate(seed=2, gaps=True))},
    "model=1 cleandata=1": TWO_TREES,
}
FILES = ("mlb", "rst", "rst1", "2base.t", "lnf", "in.basemlg", "rst2")


def with_decimals(path):
    """The Hessian in rst2 has whole numbers and exponents, which would be taken for text."""
    text, _, hessian = path.read_text().partition("Hessian")
    return text + re.sub(r"\S+", lambda number: f"{float(number[0]):.3f}", hessian)


def compare(tmp_path, keys, given=None):
    """The lnL of both programs, once their files are found to agree."""
    study = {"alignment": phylip(GAPPY)} | RUNS[keys]
    ours, theirs = (write_nucleotide_study(tmp_path / n, keys, **study) for n in ("ours", "paml"))
    for folder in (ours, theirs) * bool(given):
        (folder / "in.baseml").write_text(given)
    run_paml(BASEML, theirs)
    finished = pycodeml(ours, "baseml")
    assert (finished.returncode, finished.stderr) == (0, "")
    for name in (name for name in FILES if (theirs / name).exists()):
        (found,), (wanted,) = (comparable(with_decimals(at / name)) for at in (ours, theirs))
        assert_same(found, wanted, True, name)
    return (log_likelihoods((at / "mlb").read_text()) for at in (ours, theirs))


@pytest.mark.parametrize("keys", RUNS)
def test_files_agree_at_the_optimum_and_at_frozen_values(keys, tmp_path):
    ours, theirs = compare(tmp_path, keys)
    for found, wanted in zip(ours, theirs, strict=True):
        assert -2e-6 < found - wanted < 1e-3

    text = (tmp_path / "paml/mlb").read_text()
    vectors = re.findall(r"^lnL.*\n(?:.*\d\.\.\d.*\n)?(.*)", text, re.MULTILINE)
    if len(vectors) == 1:
        # Off the optimum, where a slip in the likelihood has a first-order effect.
        given = " ".join(f"{0.9 * float(number):.6f}" for number in vectors[0].split())
        ours, theirs = compare(tmp_path, keys, f"-1 {given}\n")
        # Under a clock every branch is 1e-8 longer than its span of time.
        assert ours == pytest.approx(theirs, abs=1e-4 if "clock" in keys else 2e-6)
