import random
from pathlib import Path

import pytest

from codeml_like.batch.finding import find_files, is_alignment, is_control, job_names
from codeml_like.batch.folder import job_folder
from codeml_like.data.errors import InputError
from codeml_like.reports.cells import name_cell, text_of_cell


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("genes/a.fa", "a"),
        ("genes/g1.codon.fa genes/g2.codon.fa", "g1 g2"),
        ("ENSG1.5.fa ENSG2.6.fa", "ENSG1.5 ENSG2.6"),
        ("a.fa a.phy", "a.fa a.phy"),
        ("x/a/run/codeml.ctl x/b/run/codeml.ctl", "a b"),
        ("x/a/M1.ctl x/a/M2.ctl x/b/M1.ctl", "a/M1 a/M2 b/M1"),
        ("x/a.v1/c.ctl x/b.v2/c.ctl", "a.v1 b.v2"),
        ("../up/a.fa ../up/./down/../b.fa", "a b"),
        ("a.fa a.fa.fa", "a a.fa"),
    ],
)
def test_names_leave_out_what_all_share(paths, names):
    assert job_names(paths.split()) == names.split()


@pytest.mark.parametrize("seed", range(20))
def test_any_paths_get_folders_of_their_own_and_cells_that_read_back(seed):
    choose = random.Random(seed).choices
    signs = ["a", ".", "..", ".fa", "%", "%2E", "\\", "=", "'", "1", "MAR", " ", "sites.tsv"]
    parts = [part for _ in range(6) if (part := "".join(choose(signs, k=3))).strip(".")]
    paths = sorted({"/".join(choose(parts, k=depth)) for depth in choose([1, 2, 3], k=8)})
    names = job_names(paths)
    folders = {job_folder(name) for name in names}
    assert len(folders) == len(paths)
    assert not any(part[:1] in ("", ".") for folder in folders for part in folder.split("/"))
    assert [text_of_cell(name_cell(name)) for name in names] == names


def test_only_names_that_a_spreadsheet_would_change_get_a_quote():
    changed = ["=A1", " +1", "-", "@x", "MARCH1", "Oct4", "2310009E13", "01", "1.10", "1/2", "TRUE"]
    kept = ["TP53", "7157", "0", "MARK2", "DECR1", "1A2", "gene 1", "'a"]
    assert [name for name in changed + kept if name_cell(name) != name] == changed


def test_folders_and_lists_give_their_files_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    others = ["README", "a.fa.fai", ".DS_Store", "t.nwk", "tree.txt", "out/batch.json", "out/a/mlc"]
    for name in ["a.fa", "more/b b.odd", "scan.ctl", *others]:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(">s1\nATG\n")
    Path("in/more/loop").symlink_to("..")
    both = ["in/a.fa", "in/more/b b.odd"]
    assert find_files(["in", "./in/a.fa"], is_alignment, [Path("in/tree.txt")]) == both
    assert find_files(["in"], is_control) == ["in/scan.ctl"]

    Path("in/list").write_bytes(b'\xef\xbb\xbf# genes\r\nin/a.fa \r\n\r\n"more\\b b.odd"\r\ngone')
    for argument in ("in/list", "@in/list"):
        assert find_files([argument], is_alignment) == [*both, "gone"]
    for argument, cause in (("in/*.fa", "no such file"), ("@in/a.fa", "line 1.*FASTA")):
        with pytest.raises(InputError, match=cause):
            find_files([argument], is_alignment)
    with pytest.raises(InputError, match="holds no control file"):
        find_files(["in/out"], is_control)
