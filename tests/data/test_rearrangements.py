import genes
import numpy as np
import pytest
from adequacy_data import tree_of

from codeml_like.data import rearrangements as moves
from codeml_like.data.newick import format_newick


def splits(tree):
    """The length of each branch, by the tips on the side without the first."""
    masks, whole = tree.sum_below(2 ** np.arange(tree.n_tips)), 2**tree.n_tips - 1
    keys = np.where(masks % 2, whole - masks, masks).tolist()
    return dict(zip(keys, tree.lengths.round(9), strict=True))


def is_in_order(tree):
    again = tree_of(format_newick(tree, genes.names_of(tree.n_tips), [""] * tree.n_branches))
    return (again.parents == tree.parents).all() and (again.children == tree.children).all()


@pytest.fixture(params=range(8))
def tree(request):
    return tree_of(genes.random_newick(np.random.default_rng(request.param), 4 + request.param))


def test_interchanges_are_all_the_trees_that_differ_in_one_split(tree):
    neighbours = [moves.interchanged(tree, move) for move in moves.interchanges(tree)]
    assert len({frozenset(splits(other)) for other in neighbours}) == 2 * (tree.n_tips - 3)
    assert len(neighbours) == 2 * (tree.n_tips - 3)
    for other in neighbours:
        assert is_in_order(other)
        assert len(splits(other).items() - splits(tree).items()) == 1
        assert other.lengths[other.labels > 0] == tree.lengths[tree.labels > 0]


def test_a_new_root_changes_no_split(tree):
    for branch in range(tree.n_branches):
        rooted, side = moves.rooted_on(tree, branch), moves.smaller_side(tree, branch)
        assert rooted.is_rooted and is_in_order(rooted)
        assert splits(rooted.unrooted()) == splits(tree)
        assert moves.separating_branch(tree, side) == (branch, 0)
        assert moves.separating_branch(rooted, side) == (0, 0)


def test_the_midpoint_balances_the_deepest_tips(tree):
    rooted = moves.rooted_on(tree, moves.midpoint_branch(tree, tree.lengths))
    depths = np.zeros(rooted.n_branches + 1)
    for parent, child, length in zip(rooted.parents, rooted.children, rooted.lengths, strict=True):
        depths[child] = depths[parent] + length
    side = list(moves.smaller_side(rooted, 0))
    imbalance = depths[side].max() - np.delete(depths[: tree.n_tips], side).max()
    assert abs(imbalance) <= 2 * rooted.lengths[0]


def test_a_group_that_is_no_clade_is_parted_as_well_as_can_be():
    tree = tree_of("(((s1,s2),s3),((s4,s5),s6),(s7,s8));")
    branch, misplaced = moves.separating_branch(tree, [0, 1, 2, 6])
    assert (moves.smaller_side(tree, branch), misplaced) == ((0, 1, 2), 1)
