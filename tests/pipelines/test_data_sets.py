"""The forms of ndata, and bootstrap samples."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from control.study import SEQUENCES, TREE, phylip, read_job, refused, write_study
from paml import assert_same, comparable, lay_out_case, log_likelihoods, read_output
from running import pycodeml
from shared import SHARED, needs_shared

from codeml_like.api import run_control
from codeml_like.control.reader import Control
from codeml_like.data import tree_reader
from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.foreground import labelled_branches
from codeml_like.reports.text import topology

MAIN = "5 1\n((ant: 1, bee #1: 2): 3, (cod: 4, doe: 5) #2: 6, eel: 7);"
SUBSETS = ("ant bee cod doe", "bee cod eel", "ant bee cod doe eel")
PRUNED = ["(ant, bee, (cod, doe));", "(bee, cod, eel);", TREE]
GENES = "".join(phylip({name: SEQUENCES[name] for name in own.split()}) for own in SUBSETS)


def shown(job):
    return [[topology(tree, d.alignment.names) for tree in d.trees] for d in job.datasets]


def write_only(name, override=None, **study):
    write_study(**study)
    run_control(Control("codeml.ctl"), seed=override)
    assert sorted(os.listdir()) == sorted(["codeml.ctl", "gene.nwk", "gene.phy", "mlc", name])
    return Path(name).read_text()


@pytest.mark.parametrize("form", ["maintree", "maintree 1"])
def test_the_main_tree_is_pruned_afresh_for_each_data_set(form):
    job = read_job(alignment=GENES, tree=MAIN, ndata=f"3 {form}", fix_blength=2)
    assert shown(job) == [[tree] for tree in PRUNED]
    lengths = [dataset.trees[0].lengths.tolist() for dataset in job.datasets]
    assert lengths == [[1, 2, 9, 4, 5], [5, 10, 7], [3, 1, 2, 6, 4, 5, 7]]
    assert "pruned the tips" not in str(job.warnings)
    assert "(data set 2): labels were dropped" in str(job.warnings)


def test_the_foreground_is_read_on_the_main_tree():
    def study(absent):
        fewer = {name: bases for name, bases in SEQUENCES.items() if name != absent}
        return {
            "alignment": phylip(SEQUENCES) + phylip(fewer),
            "tree": "(((ant, bee), cod), doe, eel);",
            "ndata": "2 maintree",
            "model": 2,
            "foreground": "stem(ant, cod)",
        }

    _, (alignment, (tree,), *_) = read_job(**study("ant")).datasets
    assert labelled_branches(tree, alignment.names) == {1: ["stem(bee, cod)"]}
    assert "data set 2: this gene has no sequence for 'cod'" in refused(**study("cod"))


@pytest.mark.parametrize("seqtype", [0, 1, 3])
def test_separate_trees_are_parsed_once(seqtype, monkeypatch):
    calls, parse = [], tree_reader.parse_newick
    monkeypatch.setattr(tree_reader, "parse_newick", lambda *a: calls.append(1) or parse(*a))
    blocks = [["(ant, cod, (bee, doe));", PRUNED[0]], [PRUNED[1]], [TREE]]
    text = "".join(f"{len(own)}\n{' '.join(own)}\n" for own in blocks)
    write_study(alignment=GENES, tree=text, ndata="3 separate_trees", seqtype=seqtype, model=0)
    control = Control("codeml.ctl")
    assert shown(control.job() if seqtype == 1 else control.site_job()) == blocks
    assert len(calls) == 4


def test_separate_trees_need_no_headers_if_there_is_one_each():
    job = read_job(alignment=GENES, tree="\n".join(PRUNED), ndata="3 separate_trees")
    assert shown(job) == [[tree] for tree in PRUNED]


def test_surplus_trees_do_not_pass_to_the_next_data_set():
    text = f"4 1\n{PRUNED[0]}\n{TREE}\n3 1\n{PRUNED[1]}\n5 1\n{TREE}"
    job = read_job(alignment=GENES, tree=text, ndata="3 separate_trees")
    assert shown(job) == [[tree] for tree in PRUNED]
    assert "line 3: this tree" in job.warnings[0]


def test_maintree_0_writes_trees_that_separate_trees_reads():
    text = write_only("genetrees.trees", alignment=GENES, tree=MAIN, ndata="3 maintree 0")
    assert text.startswith("\n4  1\n(ant, bee #1, (cod, doe));\n\n3  1\n")
    job = read_job(alignment=GENES, tree=text, ndata="3 separate_trees")
    assert shown(job) == [[tree] for tree in PRUNED]


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"ndata": "3 separate_trees"}, "no trees for data set 2"),
        ({"ndata": "3 separate trees"}, "write separate_trees"),
        ({"ndata": "3 maintree 2"}, "maintree 0 or"),
        ({"ndata": "3 maintree", "tree": PRUNED[0]}, "(data set 2): the tree has no tip for 'eel'"),
        ({"ndata": 3, "bootstrap": 2}, "one data set"),
        ({"bootstrap": -1}, "between 0 and"),
        ({"bootstrap": 2, "analysis": "load"}, "only writes"),
    ],
    ids=str,
)
def test_refusals(keys, phrase):
    assert phrase in refused(alignment=GENES, **keys)


@needs_shared
@pytest.mark.parametrize("case", ["ndata_maintree", "ndata_separate_trees"])
def test_reference_case(case, tmp_path):
    expected = SHARED / "cases/extended" / case / "expected"
    place = lay_out_case(expected.parent, tmp_path)
    assert pycodeml(place).returncode == 0
    ours, theirs = (read_output(at / "mlc") for at in (place, expected))
    assert log_likelihoods(ours) == pytest.approx(log_likelihoods(theirs), abs=1e-5)
    # The last tree has two tips, and only the sum of its branches is identifiable.
    parts = (comparable(text)[0].rpartition("TREE #")[::2] for text in (ours, theirs))
    for pair, has_numbers in zip(zip(*parts, strict=True), (True, False), strict=True):
        assert_same(*pair, has_numbers, "mlc")


def columns(alignment, width):
    sites = alignment.characters.reshape(len(alignment.names), -1, width)
    return [sites[:, site].tobytes() for site in range(sites.shape[1])]


@pytest.mark.parametrize(("seqtype", "width"), [(0, 1), (1, 3), (2, 1)])
def test_samples_keep_whole_columns_within_their_partitions(seqtype, width):
    rows = "a  ATGAAACCCGGGTTTCTA\nb  ATGAAGCCAGGCTT-CTG\nc  ATCAGACCTGGATTCTTA\n"
    if seqtype == 2:
        rows = rows.replace("T", "W").replace("C", "L")
    given = f"3 18 G\nG 2\n{'122' * (6 // width)}\n{rows}"
    text = write_only("boot.txt", alignment=given, seqtype=seqtype, bootstrap=300, treefile=None)
    assert text.startswith(f"     3     18  G\nG 2   {6 // width:4d} {12 // width:4d}\n\na  ")
    (original,) = read_alignments(given, "", print, 1, seqtype == 2)
    expected = Counter(zip(original.partitions, columns(original, width), strict=True))
    samples = [
        Counter(zip(sample.partitions, columns(sample, width), strict=True))
        for sample in read_alignments(text, "", print, 300, seqtype == 2)
    ]
    means = {key: count / 300 for key, count in sum(samples, Counter()).items()}
    assert means == pytest.approx(expected, rel=0.2)
    assert sum(sample == expected for sample in samples) < 40


def test_samples_follow_the_seed():
    first, again, other, overridden = (
        write_only("boot.txt", override, bootstrap=2, seed=seed)
        for seed, override in ((1, None), (1, None), (2, None), (1, 2))
    )
    assert first == again != other == overridden


def test_samples_are_cleaned_and_translated_as_a_run_would():
    given = phylip({"a": "ATGTGG", "b": "ATATG-"})
    text = write_only("boot.txt", alignment=given, bootstrap=1, seqtype=3, cleandata=1)
    assert re.sub(" +", " ", text) == " 2 1\na M\nb I\n\n"
