"""The functions give the command's numbers, and leave the caller's process as it was."""

import gc
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import codeml_like as cl

FILES = "seqfile = gene.fasta\ntreefile = tree.nwk\noutfile = out\nseqtype = 1\nCodonFreq = 2\n"
QUICK_LOAD = {"replicates": 2, "generator": "null"}


def command(*arguments):
    subprocess.run([sys.executable, "-m", "codeml_like", *arguments], check=True, timeout=60)


@pytest.fixture
def files(gene, tree):
    gene.save("gene.fasta")
    Path("tree.nwk").write_text(tree)
    return "gene.fasta", "tree.nwk"


def test_fit_and_run_give_what_the_command_writes(files):
    Path("a.ctl").write_text(FILES + "models = M1a M2a\n")
    fresh, by_control = cl.fit(*files, "M1a M2a"), cl.run("a.ctl")
    assert sorted(os.listdir()) == ["a.ctl", *files]
    command("run", "a.ctl", "--threads", "1")
    assert fresh == by_control == cl.read_result("out") == cl.read_result("out.json")
    selected = cl.site_posteriors(*files, "M2a").column("p_selected")
    assert selected == pytest.approx(fresh.fit("M2a").sites.column("p_selected"), abs=1e-3)


def test_files_are_written_on_request(files):
    os.mkdir("a b#")
    written = cl.fit(*files, outfile="a b#/x *y")
    assert "lnL(ntime" in Path("a b#/x *y").read_text()
    assert sorted(os.listdir()) == ["a b#", *files]
    Path("a.ctl").write_text(FILES)
    assert written == cl.fit(*files) == cl.run("a.ctl", write=True) == cl.read_result("out")
    with pytest.raises(cl.InputError, match="would overwrite"):
        cl.fit(cl.read_alignment("gene.fasta"), cl.read_tree("tree.nwk"), outfile="tree.nwk")


def test_simulate_gives_what_the_command_writes(files):
    Path("a.ctl").write_text(FILES + "models = M1a\nreplicates = 2\nformat = fasta\nseed = 5\n")
    command("simulate", "a.ctl")
    first, second = cl.simulate(*files, "M1a", replicates=2, seed=5)
    assert first != second == cl.read_alignment("out.sim2.fasta")
    rows = Path("out.sim2.truth.tsv").read_text().splitlines()[1:]
    assert second.truth.column("class") == [row.split("\t")[1] for row in rows]


def test_the_process_is_left_alone(gene, tree, capfd):
    def state():
        return gc.isenabled(), warnings.filters[:], dict(os.environ), os.getcwd(), np.geterr()

    identical = dict.fromkeys("abcde", "ATGAAA" * 5)
    with np.errstate(all="raise"):
        before = state()
        cl.fit(identical, tree, "M1a M2a", getSE=1)
        cl.fit(gene, runmode=-2)
        assert state() == before
    assert capfd.readouterr() == ("", "")
    assert not os.listdir()


def test_import_loads_nothing_and_every_name_exists():
    code = "import sys, codeml_like; assert not {'numpy', 'codeml_like.api'} & set(sys.modules)"
    code += "; from codeml_like import *; assert not {'Bio', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


def test_a_stray_in_codeml_is_not_read(gene, tree, result):
    Path("in.codeml").write_text("-1" + " 0.5" * 9)
    assert cl.fit(gene, tree).fit().lnL == pytest.approx(result.fit("M0").lnL, abs=1e-5)


def test_analyses(gene, tree, result, examples):
    assert cl.ratio_test(gene, tree, "M1a", "M2a").test() == result.test("M1a", "M2a")
    (load,) = cl.phenomenological_load(gene, tree, "M1a", "M2a", **QUICK_LOAD).load
    assert (load["prd"], len(load["pl"])) == (result.test().prd, 2)
    (checked,) = cl.goldman_cox(gene, tree, "HKY", replicates=3).goldman_cox
    assert (checked["model"], checked["sites"], len(checked["replicates"])) == ("HKY", 360, 3)
    data = examples / "data"
    found = cl.misfits(data / "misaligned.fasta", data / "five.nwk", "HKY", replicates=1)
    extra = sum(found.misfit_branches.column("extra_substitutions"))
    assert extra == pytest.approx(found.misfits[0]["extra_substitutions"])
    assert set(found.misfit_patterns.column("kind")) == {"over", "under"}
    edges = cl.embedding(data / "two_epochs.fasta", taxa=["s1", "s2", "s3"], replicates=1).embedding
    assert edges.where(embeddable=False).column("edge") == ["s3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "M0\nfix_omega = 1"}, "a value is one line"),
        ({"models": "M0\rfix_omega = 1"}, "a value is one line"),
        ({"kappa": "2 fix_kappa = 1"}, "without another setting"),
        ({"models": "M0 * M1a"}, r"without \* or #"),
        ({"fix_kappa = 1\nkappa": 2}, "is not an option"),
        ({"codonfrq": 2}, "^'codonfrq' is not an option. Is .* 'CodonFreq'"),
        ({"icode": 99}, "^icode = 99: the value must lie between"),
        ({"models": "M99"}, "^models = M99: the model 'M99' is not supported"),
        ({"models": []}, "^models = : the value is missing"),
        ({"model": "M2a"}, "write models='M2a'"),
        ({"kappa": object()}, "takes numbers or text"),
        ({"seqfile": "x"}, "argument alignment"),
        ({"codons": 5}, "simulate only"),
        ({"tree": None}, "^no tree is given"),
        ({"models": "M1a M7", "tests": [("M1a", "M7")]}, "^tests = M1a:M7"),
    ],
)
def test_faulty_options_are_refused_in_the_callers_terms(gene, tree, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit(gene, **{"tree": tree} | options)


def test_simulate_takes_no_scheduler(gene, tree):
    with pytest.raises(cl.InputError, match=r"^scheduler is not an option here"):
        cl.simulate(gene, tree, scheduler="x")


def test_warnings_name_no_control_file(gene, tree):
    (warning,) = cl.fit(gene, tree, "M1a", fix_omega=True, omega=np.float64(1)).warnings
    assert warning.startswith("fix_omega = 1: M1a has no omega")
