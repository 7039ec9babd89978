"""Random data, written in random dialects, read back as they were."""

import random

from data.dialects import plain_newick, random_alignment, random_tree_text
from data.fuzzing import fuzz_readers
from data.reading import no_warning, read_rows
from genes import read_trees

from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.errors import InputError
from codeml_like.data.foreground import branch_name, label_foreground
from codeml_like.data.newick import format_newick


def test_alignments_read_back():
    for seed in range(600):
        names, sequences, text = random_alignment(random.Random(seed))
        assert read_rows(text, [].append) == list(zip(names, sequences, strict=True)), text


def test_a_lost_or_added_base_is_never_accepted():
    accepted = []
    for seed in range(600):
        rng = random.Random(seed)
        text = random_alignment(rng)[2]
        places = [i for i in range(len(text)) if text[i : i + 3] in ("GGC", "GCC", "CGG", "ggc")]
        if places:
            place = rng.choice(places)
            damaged = text[:place] + rng.choice(["", "GG"]) + text[place + 1 :]
            try:
                read_alignments(damaged, "gene", [].append)
            except InputError:
                continue
            accepted.append(damaged)
    assert accepted == []


def test_trees_read_back():
    for seed in range(400):
        names, expected, text = random_tree_text(random.Random(seed))
        (tree,) = read_trees(text, "tree", names, no_warning)
        suffixes = [f"#{a}:{b:g}" for a, b in zip(tree.labels, tree.lengths, strict=True)]
        numbers = [str(tip) for tip in range(len(names))]
        assert format_newick(tree, numbers, suffixes) == plain_newick(expected) + ";", text


def path_lengths(tree, n_tips):
    above = dict(zip(tree.children, range(tree.n_branches), strict=True))

    def to_root(node):
        return {above[node], *to_root(tree.parents[above[node]])} if node in above else set()

    paths = [to_root(tip) for tip in range(n_tips)]
    return [round(sum(tree.lengths[list(a ^ b)]), 9) for a in paths for b in paths]


def test_pruning_keeps_distances_and_rooting():
    for seed in range(200):
        rng = random.Random(seed)
        names, _, text = random_tree_text(rng)
        (whole,) = read_trees(text, "tree", names, no_warning)
        suffixes = [f":{length}" for length in whole.lengths]
        letters = "abcdefghijkl"[: len(names)]
        kept = letters[: rng.randint(3, len(names))]
        (pruned,) = read_trees(format_newick(whole, letters, suffixes), "tree", kept, [].append)
        assert path_lengths(pruned, len(kept)) == path_lengths(whole, len(kept))
        assert whole.is_rooted or not pruned.is_rooted


def test_branch_names_select_their_branch():
    for seed in range(60):
        names, _, text = random_tree_text(random.Random(seed))
        (tree,) = read_trees(text, "tree", names, no_warning)
        for branch in range(tree.n_branches):
            name = branch_name(tree, names, branch)
            spec = f"stem({name})" if name in names else name
            labels = label_foreground(tree, names, spec).labels
            assert labels.nonzero()[0].tolist() == [branch]


def test_damaged_files_are_read_or_refused():
    outcomes, _ = fuzz_readers(seed=0, n_cases=1000)
    assert len(outcomes) == 4
    assert min(outcomes.values()) > 30
