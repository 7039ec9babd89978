import genes
import pytest

from codeml_like.data.errors import InputError
from codeml_like.data.foreground import labelled_branches
from codeml_like.data.species_tree import carry_foreground

SPECIES = "((((a,b),c),d),(e,f),(g,h));"


def carried(spec, present):
    warnings = []
    species, gene = (genes.read_tree(SPECIES, list(names)) for names in ("abcdefgh", present))
    tree = carry_foreground(species, gene, spec, warnings.append)
    return sorted(labelled_branches(tree, list(present))[1]), len(warnings)


@pytest.mark.parametrize(
    ("spec", "present", "branches", "n_warnings"),
    [
        ("stem(a, c)", "gedcba", ["stem(a, c)"], 0),
        ("stem(a, c)", "bcdeg", ["stem(b, c)"], 0),
        ("stem(a, c)", "abcefg", ["stem(a, c)"], 1),
        ("stem(a)", "abeg", ["a"], 0),
        ("stem(a)", "aceg", ["a"], 1),
        ("clade(a, c)", "bcdeg", ["b", "c", "stem(b, c)"], 0),
        ("clade(a, b)", "bcdeg", ["b"], 0),
        # This clade lies across the outermost brackets.
        ("clade(e, g)", "abdfh", ["f", "h", "stem(a, d)"], 0),
    ],
)
def test_the_foreground_is_the_species_trees(spec, present, branches, n_warnings):
    assert carried(spec, present) == (branches, n_warnings)


@pytest.mark.parametrize(
    ("spec", "present", "cause"),
    [
        ("stem(a, c)", "abdeg", "no sequence for 'c', so the branch .* cannot be told"),
        ("clade(a, b)", "cdeg", "no sequence for 'a', 'b', and so no foreground"),
        ("clade(a, d)", "abcd", "all of this gene's sequences are inside"),
    ],
)
def test_a_gene_without_the_branch_is_refused(spec, present, cause):
    with pytest.raises(InputError, match=cause):
        carried(spec, present)
