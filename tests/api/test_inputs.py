"""Every form of an alignment or a tree gives the same fit."""

from io import StringIO
from pathlib import Path

import pytest
from Bio import Align, AlignIO, Phylo, SeqIO

import codeml_like as cl


def fasta(sequences):
    return "".join(f">{name}\n{letters}\n" for name, letters in sequences.items())


def test_forms_of_an_alignment(gene):
    gapped = dict(gene) | {"b": "---" + gene["b"][3:]}
    text = fasta(gapped)
    Path("gene.fa").write_text(text)
    forms = ["gene.fa", Path("gene.fa"), text, text.replace("\n", "\r\n"), gapped]
    forms += [AlignIO.read("gene.fa", "fasta"), Align.read("gene.fa", "fasta")]
    forms += [SeqIO.parse(StringIO(text), "fasta"), {r.id: r for r in forms[5]}]
    forms += [{name: letters.lower().encode() for name, letters in gapped.items()}]
    assert all(cl.read_alignment(form) == gapped for form in forms)


def test_a_read_alignment_keeps_its_partitions(gene, tree):
    text = "5 360 G\nG 2 50 70\n" + "".join(f"{name}  {row}\n" for name, row in gene.items())
    assert len(cl.fit(cl.read_alignment(text), tree).fits[0]["partition_rates"]) == 2


def test_biopython_trees_keep_labels_lengths_and_odd_names(gene):
    names = ["Homo sapiens (ref)", "it's", "x:1,y;", "c#2", "5"]
    text = "((a:0.123456789012,b:1e-07)#1:0.2,(c:0.3,d:0.4)95:0.1,e#1:0.5);"
    tree = Phylo.read(StringIO(text), "newick")
    for tip, name in zip(tree.get_terminals(), names, strict=True):
        tip.name = name + tip.name[1:]
    renamed = dict(zip(names, gene.values(), strict=True))
    fit = cl.fit(renamed, tree, "branch", fix_blength=2).fit()
    expected = cl.fit(gene, text, "branch", fix_blength=2).fit()
    assert (fit.lnL, fit.parameters) == (expected.lnL, expected.parameters)
    assert fit.branches.where(label=1).column("name") == [None, "5"]
    assert list(filter(None, fit.branches.column("name"))) == names


def test_several_trees(gene, tree):
    trees = Phylo.parse(StringIO(f"{tree}\n((a,c),(b,d),e);"), "newick")
    result = cl.fit(gene, trees)
    assert result.fit(tree=1).lnL > result.fit(tree=2).lnL
    assert result.tree_comparisons.column("tree") == [1, 2]
    assert cl.read_tree(tree).tips == tuple("abcde")


@pytest.mark.parametrize(
    ("alignment", "tree", "message"),
    [
        ("gene.fsta", "(a,b);", r"^gene\.fsta: no such file"),
        ({"a": "ATG", "b": "ATG"}, "tree (1).nwk", r"^tree \(1\)\.nwk: no such file"),
        ({"a": "ATG", "b": "ATGAAA"}, "(a,b);", "^alignment object: sequence 'b' has 6 columns"),
        ({"a": "ATG\n>c\nATG", "b": "ATG"}, "(a,b);", "'a' has '>' at column 4"),
        ({"a\nATG\n>c": "ATG", "b": "ATG"}, "(a,b);", "one line"),
        ({"a": None, "b": "ATG"}, "(a,b);", "not text"),
        (["ATG", "ATG"], "(a,b);", "This list is none"),
        ({}, "(a,b);", "no sequences"),
        ({"a": "ATG", "b": "ATG"}, 3, "This int is none"),
        ({"a": "ATG", "b": "ATG"}, "((a,b);", "^tree text, line 1.*never closed"),
    ],
)
def test_faulty_inputs(alignment, tree, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit(alignment, tree)
