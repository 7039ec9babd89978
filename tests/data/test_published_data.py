"""The example data of PAML and HyPhy load as they were published."""

import pytest
from data.reading import no_warning, refusal, rows
from genes import read_trees
from shared import SHARED, needs_shared

from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.text import read_text
from codeml_like.data.tree_reader import has_nexus_tree

pytestmark = needs_shared

PAML, HYPHY = SHARED / "data" / "paml", SHARED / "data" / "hyphy"
ALIGNMENTS = sorted(
    path
    for path in PAML.glob("*")
    if path.suffix in (".nuc", ".txt", ".aln", ".phy") and path.name != "tree.txt"
)
TREES = sorted([*PAML.glob("*.tree*"), *PAML.glob("tree.txt")])
# The alignments of the trees that are not named after theirs.
ALIGNMENT_OF = {
    "2s": "mtCDNA.HC",
    "4s-ndata-maintree": "4s-ndata",
    "9s": "mtprim9",
    "brown.rooted": "brown",
    "stewart": None,
    "tree": "ECP_EDN_15",
}


def load(path, warn=no_warning):
    return read_alignments(read_text(path, path.name), path.name, warn)[0]


@pytest.mark.parametrize("path", ALIGNMENTS, ids=lambda path: path.name)
def test_paml_alignment(path):
    warnings = []
    declared = tuple(map(int, path.read_text().split()[:2]))
    assert load(path, warnings.append).characters.shape == declared
    assert len(warnings) == (path.stem in ("mtCDNAmam", "horai", "bigmhc", "4s-ndata"))


@pytest.mark.parametrize("path", TREES, ids=lambda path: path.name)
def test_paml_tree(path):
    stem = ALIGNMENT_OF.get(path.stem, path.stem)
    names = ("Langur", "Baboon", "Human", "Rat", "Cow", "Horse")
    if stem:
        names = load(next(p for p in ALIGNMENTS if p.stem == stem), [].append).names
    text = read_text(path, path.name)
    trees = read_trees(text, path.name, names, [].append)
    assert len(trees) == int(text.strip().splitlines()[0].split()[-1])


@pytest.mark.parametrize("path", sorted(PAML.glob("*.aa")), ids=lambda path: path.name)
def test_protein_is_recognised(path):
    assert "protein" in refusal(load, path)


@pytest.mark.parametrize("path", sorted(HYPHY.glob("*.nex")), ids=lambda path: path.name)
def test_hyphy_file(path):
    alignment, text = load(path), read_text(path, path.name)
    assert has_nexus_tree(text)
    (tree,) = read_trees(text, path.name, alignment.names, no_warning)
    if path.with_suffix(".phy").exists():
        converted = load(path.with_suffix(".phy"))
        assert rows(converted) == rows(alignment)
        newick = read_text(path.with_suffix(".nwk"), "tree")
        (plain,) = read_trees(newick, "tree", converted.names, no_warning)
        assert plain.n_branches == tree.n_branches - tree.is_rooted
