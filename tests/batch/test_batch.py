import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from batch.scanning import TEMPLATE, contents, gene, lay_out, scan, stamps, table
from running import pycodeml, read_json
from scipy.stats import false_discovery_control

import codeml_like as cl
from codeml_like.analyses.ratio_tests import benjamini_hochberg
from codeml_like.api import read_control, run_control
from codeml_like.batch.folder import claimed
from codeml_like.batch.merge import merge_batches
from codeml_like.batch.run import Request, run_batch
from codeml_like.data.errors import InputError
from codeml_like.reports.html.write import write_report

EXAMPLES = Path(__file__).parents[2] / "ctl_examples"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_scan_finds_the_selected_gene_and_outlives_a_bad_one(tmp_path):
    shutil.copytree(EXAMPLES / "data", tmp_path / "in" / "data")
    shutil.copy(EXAMPLES / "scan.ctl", tmp_path / "in")
    (tmp_path / "in/data/genes/bad.fasta").write_text(">s1\nATGAAA\n>s2\nATG\n")
    before = sorted((tmp_path / "in").rglob("*"))
    done = pycodeml(tmp_path, "batch", "in/scan.ctl", "--alignments", "in/data/genes", "--out", "o")
    assert (done.returncode, done.stderr) == (3, "")
    assert "1 of 5 jobs failed" in done.stdout
    assert sorted((tmp_path / "in").rglob("*")) == before

    failed, *rows = table(tmp_path / "o/summary.tsv")
    assert (failed["job"], failed["status"]) == ("bad", "failed")
    assert "bad.fasta" in failed["message"]
    assert [row["job"] for row in rows] == [f"gene{n // 2}" for n in range(2, 10)]
    assert not any("pruned" in row["message"] for row in rows)
    for model in ("M2a", "A"):
        own = [row for row in rows if row["alternative"] == model]
        expected = false_discovery_control([float(row["p_value"]) for row in own])
        assert [float(row["q_value"]) for row in own] == pytest.approx(expected, rel=1e-4)
    (found,) = (row for row in rows if float(row["q_value"]) < 0.05)
    assert (found["job"], found["alternative"]) == ("gene2", "A")

    (stored,) = read_json(tmp_path / "o/gene2", "scan.out")["datasets"]
    null, fit = stored["fits"][2:]
    assert [found["lnL_null"], found["lnL_alternative"]] == [f"{f['lnL']:.6f}" for f in (null, fit)]
    assert float(found["prd"]) == pytest.approx(stored["tests"][1]["prd"], rel=1e-5)
    assert float(found["omega"]) == pytest.approx(fit["parameters"]["omega2"], rel=1e-5)
    sites = [s for s in table(tmp_path / "o/sites.tsv") if (s["job"], s["model"]) == ("gene2", "A")]
    assert [int(s["column"]) for s in sites] == [s["column"] for s in fit["selected_sites"]]
    assert {site["q_value"] for site in sites} == {found["q_value"]}

    (row,) = cl.read_batch(tmp_path / "o").where(job="gene2", alternative="A")
    assert cl.read_result(row["result"]).fit("A").lnL == pytest.approx(row["lnL_alternative"])
    assert "significant in 1 of 4 jobs" in write_report(str(tmp_path / "o"))[0].read_text()


def test_control_files_give_what_they_give_alone(tmp_path):
    settings = {
        "a": TEMPLATE.replace("M0 branch", "M0").replace("foreground", "*"),
        "a/pairs": "outfile = ../../pairs\nseqtype = 1\nrunmode = -2\n",
        "bases": "outfile = mlc\ntreefile = species.nwk\nseqtype = 0\nmodels = JC HKY\n",
        "counts": "outfile = yn\nweighting = 0\n",
    }
    for name, text in settings.items():
        lay_out(tmp_path / "jobs" / name, 1)
        (tmp_path / "jobs" / name / "scan.ctl").write_text(f"seqfile = genes/g0.fa\n{text}")
    lay_out(tmp_path, 0)
    (tmp_path / "genes/g0.fa").write_text(gene(9))  # a batch must prefer each job's own folder
    assert run_batch(Request(["jobs"], (), Path("out"))).n_failed == 0
    rows = [(row["job"], row["null"], row["alternative"]) for row in table(Path("out/summary.tsv"))]
    assert rows == [
        ("a", "", "M0"),
        ("a/pairs", "", ""),
        ("bases", "JC", "HKY"),
        ("counts", "", ""),
    ]
    assert Path("out/a/pairs/pairs").is_file() and not Path("pairs").exists()

    shutil.rmtree("genes")
    run_control(read_control("jobs/bases/scan.ctl"))
    assert contents(Path("out/bases")).items() <= contents(Path("jobs/bases")).items()
    assert "mlc.json" in contents(Path("out/bases"))


def test_a_second_call_does_only_what_is_unfinished_or_changed(tmp_path):
    def repeated():
        before = stamps(tmp_path / "out")
        assert scan(tmp_path).n_failed == 0
        return {job for job, stamp in stamps(tmp_path / "out").items() if before.get(job) != stamp}

    lay_out(tmp_path, 5)
    assert len(repeated()) == 5
    first = contents(tmp_path / "out")
    (tmp_path / "genes/g0.fa").touch()
    assert repeated() == set()

    (tmp_path / "out/g1/rst").write_text("cut sh")
    (tmp_path / "out/g2/mlc.json").unlink()
    (tmp_path / "out/g3/.finished.json").write_text('{"fingerpr')
    (tmp_path / "out/g3/.mlc.0123456789ab.partial").write_text("")
    assert repeated() == {"g1", "g2", "g3"}
    assert contents(tmp_path / "out") == first

    (tmp_path / "genes/g0.fa").write_text(gene(0).replace("AC", "CC", 1))
    (tmp_path / "genes/g4.fa").rename(tmp_path / "genes/g5.fa")
    assert repeated() == {"g0", "g5"}
    assert "g4" not in {row["job"] for row in table(tmp_path / "out/summary.tsv")}
    (tmp_path / "species.nwk").write_text("(((s1,s3),s2),(s4,s5),s6);")
    assert len(repeated()) == 5

    (tmp_path / "genes/g1.fa").write_text("")
    assert scan(tmp_path).n_failed == 1
    assert not contents(tmp_path / "out/g1").get("mlc.json")


def test_shards_merge_into_the_whole_batch(tmp_path):
    lay_out(tmp_path, 3)
    (tmp_path / "genes/bad.fa").write_text("")
    scan(tmp_path)
    scan(tmp_path, "one", shard=(1, 2))
    assert {row["q_value"] for row in table(tmp_path / "one/summary.tsv")} == {""}
    with pytest.raises(InputError, match="missing or unfinished: 2/2"):
        merge_batches(["one"], Path("merged"))
    scan(tmp_path, "two", shard=(2, 2), seed=5)
    with pytest.raises(InputError, match="different batches"):
        merge_batches(["one", "two"], Path("merged"))
    scan(tmp_path, "two", shard=(2, 2))
    assert pycodeml(tmp_path, "merge", "two", "one", "--out", "merged").returncode == 3
    assert contents(tmp_path / "merged") == contents(tmp_path / "out")
    before = stamps(tmp_path / "merged")
    scan(tmp_path, "merged")
    assert stamps(tmp_path / "merged") == before

    scan(tmp_path, "one", shard=(2, 2))  # shards may also share a folder
    assert contents(tmp_path / "one") == contents(tmp_path / "out")


def test_names_stay_text_and_inside_the_folder(tmp_path):
    names = ["=1+1", "..", "summary.tsv", "SEPT2", "007", "'@a", "tab\there", "..\\up", "x" * 250]
    lay_out(tmp_path, 0)
    for name in names:
        (tmp_path / "genes" / f"{name}.fa").write_text(gene(0))
    Path("list").write_text("".join(f"genes/{name}.fa\r\n" for name in names))
    assert run_batch(Request(["scan.ctl"], ["list"], Path("deep/out"))).n_failed == 0
    assert [path.name for path in Path("deep").iterdir()] == ["out"]
    cells = {row["job"] for row in table(Path("deep/out/summary.tsv"))}
    assert {"'=1+1", "'SEPT2", "'007", "''@a", "tab\\there", "summary.tsv"} <= cells
    rows = cl.read_batch("deep/out")
    assert rows.column("job") == sorted(name.replace("\t", "\\t") for name in names)
    folders = {Path(result).resolve().parent for result in rows.column("result")}
    assert len(folders) == len(names)
    assert {folder.parent for folder in folders} == {tmp_path / "deep/out"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("stem(s1, s3)", "stem(s1, s33)"), "'s33' is not the name"),
        (("species.nwk", "absent.nwk"), "absent.nwk: no such file"),
        (("M0 branch", "M0 twig"), "twig"),
        (("M0 branch", "M0 branch\nanalysis = lod"), "analysis = lod"),
        ((TEMPLATE, "seqtype = 0\nmodels = HKI"), "HKI"),
        ((TEMPLATE, "seqtype = 3\nmodels = Poison"), "Poison"),
        ((TEMPLATE, "seqtype = 0\ntreefile = absent.nwk"), "absent.nwk: no such file"),
    ],
)
def test_a_faulty_template_stops_the_batch_at_once(change, cause, tmp_path):
    lay_out(tmp_path, 1)
    (tmp_path / "scan.ctl").write_text(TEMPLATE.replace(*change))
    with pytest.raises(InputError, match=cause):
        scan(tmp_path)
    assert not (tmp_path / "out").exists()


def test_results_are_kept_out_of_the_folders_that_are_searched(tmp_path):
    lay_out(tmp_path, 1)
    shutil.copytree("genes", "more")
    before = sorted(tmp_path.rglob("*"))
    for folders, out in ((["genes"], "genes"), (["genes", "more"], ".")):
        with pytest.raises(InputError, match=r"^genes: .*taken for alignments"):
            run_batch(Request(["scan.ctl"], folders, Path(out)))
    assert sorted(tmp_path.rglob("*")) == before

    for alignments, out in (("genes", "genes/out"), ("genes", "."), ("more/g0.fa", "more")):
        request = Request(["scan.ctl"], [alignments], Path(out))
        run_batch(request)
        assert run_batch(request).lines[0] == "Ran 0 jobs; 1 had finished before.\n"


def test_a_call_that_renames_jobs_says_so(tmp_path):
    lay_out(tmp_path, 1)
    assert "earlier call" not in "".join(scan(tmp_path).lines)
    Path("genes/g1.fasta").write_text(gene(1))
    assert "earlier call are not in this one, and their folders stay: 'g0'." in "".join(
        scan(tmp_path).lines
    )
    assert "earlier call" not in "".join(scan(tmp_path).lines)


def test_a_folder_in_other_use_is_left_alone(tmp_path):
    lay_out(tmp_path, 1)
    Path("summary.tsv").write_text("mine")
    with pytest.raises(InputError, match="not from a batch"):
        scan(tmp_path, ".")
    assert Path("summary.tsv").read_text() == "mine"
    with claimed(tmp_path / "out"), pytest.raises(InputError, match="another batch is at work"):
        scan(tmp_path)
    Path("out/batch.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade"):
        cl.read_batch("out")


@pytest.mark.parametrize("seed", range(5))
def test_q_values_are_scipys(seed):
    p_values = np.random.default_rng(seed).choice([0, 1e-5, 0.01, 0.02, 0.3, 0.77, 1], 1 + 9 * seed)
    assert benjamini_hochberg(p_values) == pytest.approx(false_discovery_control(p_values))
