"""Both programs at the same parameter values, on simulated data with gaps and ambiguities."""

import re

import genes
import numpy as np
import pytest
from paml import log_likelihoods, needs_codeml, run_codeml
from running import pycodeml

pytestmark = needs_codeml

NEWICK = "((s1:0.1,s2:0.3)#1:0.2,(s3:0.2,s4:0.05):0.1,s5:0.4);"
LENGTHS = "0.21 0.12 0.33 0.000004 0.25 0.07 0.5"

SETTINGS = [
    *((f"CodonFreq = {number}", "2.5 0.3") for number in range(6)),
    *((f"icode = {number}", "2.5 0.3") for number in (1, 2, 6, 10)),
    ("hkyREV = 1, CodonFreq = 5", "1.2 0.3 0.4 0.5 0.2 0.3"),
    ("cleandata = 1", "2.5 0.3"),
    ("fix_kappa = 1, kappa = 4", "0.3"),
    ("fix_omega = 1, omega = 1", "2.5"),
    ("NSsites = 1", "2.5 0.7 0.1"),
    ("NSsites = 2", "2.5 0.6 0.3 0.1 3.5"),
    ("NSsites = 22", "2.5 0.6 0.3 0.1 0.5"),
    ("NSsites = 3, ncatG = 3", "2.5 0.6 0.3 0.05 0.7 4"),
    ("NSsites = 7, ncatG = 4", "2.5 0.4 1.3"),
    ("NSsites = 8, ncatG = 4", "2.5 0.85 0.4 1.3 3"),
    ("NSsites = 8, ncatG = 10", "2.5 0.85 0.4 1.3 3"),
    ("NSsites = 8, ncatG = 10, fix_omega = 1, omega = 1", "2.5 0.85 0.4 1.3"),
    ("NSsites = 4", "2.5 0.3 0.2 0.1 0.25"),
    ("NSsites = 5, ncatG = 4", "2.5 0.6 1.1"),
    ("NSsites = 6, ncatG = 5", "2.5 0.6 0.5 2 1.5"),
    ("NSsites = 9, ncatG = 10", "2.5 0.8 0.9 1.3 3 1.2"),
    ("NSsites = 10, ncatG = 10", "2.5 0.8 0.9 1.3 3 1.2"),
    ("NSsites = 10, ncatG = 10", "2.5 0.8 0.02 0.3 3 0.02"),  # medians at both ends of their range
    ("NSsites = 11, ncatG = 10", "2.5 0.8 0.9 1.3 2 1.5"),
    ("NSsites = 12, ncatG = 6", "2.5 0.3 0.6 2.5 0.7 1.2"),
    ("NSsites = 13, ncatG = 10", "2.5 0.5 0.3 3 0.2 0.6 1.4"),
    ("model = 2, NSsites = 3", "2.5 0.6 0.2 0.1 1 6"),  # codeml's BEB takes omega1 for 1
    ("model = 1", "2.5 0.1 0.2 0.3 0.4 999 0.0001 1.5"),
    ("model = 2", "2.5 0.2 1.5"),
    ("model = 2, NSsites = 2", "2.5 0.6 0.2 0.1 6"),
    ("model = 2, NSsites = 2, fix_omega = 1, omega = 1", "2.5 0.6 0.2 0.1"),
    ("model = 3, NSsites = 2", "2.5 0.6 0.2 0.1 0.4 2"),
    ("model = 3, NSsites = 3, ncatG = 3", "2.5 0.6 0.2 0.1 0.8 0.4 2"),
]


def posteriors(rst):
    rows = re.findall(r"^ *\d+ [A-Z*-]  ((?: \d\.\d{5})+) \(", rst, re.MULTILINE)
    return [float(number) for row in rows for number in row.split()]


@pytest.mark.parametrize(("settings", "vector"), SETTINGS)
def test_likelihood_and_posteriors_agree(settings, vector, tmp_path):
    keys = {"CodonFreq": "2", "model": "0", "icode": "0"}
    keys |= dict(setting.split(" = ") for setting in settings.split(", "))
    random = np.random.default_rng(0)
    fasta = genes.simulate(random, NEWICK, 80, [0.7, 0.3], [[0.1], [2]], icode=int(keys["icode"]))
    lines = fasta.split("\n")
    for line, triplets in ((1, "---NNNAC-GGR"), (5, "---GCYCC?"), (9, "---")):
        lines[line] = triplets + lines[line][len(triplets) :]
    (tmp_path / "aln.fasta").write_text("\n".join(lines))
    (tmp_path / "tree.nwk").write_text(f"5 1\n{NEWICK.replace('#1', ' #1 ')}\n")
    (tmp_path / "in.codeml").write_text(f"-1 {LENGTHS} {vector}\n")
    keys |= {"seqfile": "aln.fasta", "treefile": "tree.nwk", "outfile": "mlc", "seqtype": 1}
    (tmp_path / "codeml.ctl").write_text("".join(f"{k} = {v}\n" for k, v in keys.items()))

    def outputs():
        main, rst = ((tmp_path / name).read_text() for name in ("mlc", "rst"))
        return log_likelihoods(main), re.findall(r"ntime:.*?\)", main), posteriors(rst)

    run_codeml(tmp_path)
    totals, counts, probabilities = outputs()
    assert pycodeml(tmp_path).returncode == 0
    assert len(totals) == 1
    assert bool(probabilities) == ("NSsites" in keys)
    assert outputs() == (
        pytest.approx(totals, abs=1e-5),
        counts,
        pytest.approx(probabilities, abs=3e-5),
    )
