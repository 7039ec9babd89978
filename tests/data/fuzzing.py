"""Mutation fuzzing of the readers: damaged input gives a sound result or an InputError."""

import random
import time
from collections import Counter

import numpy as np
from data.dialects import random_alignment, random_tree_text
from genes import read_trees

from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.bases import MEANINGS
from codeml_like.data.codons import to_codons
from codeml_like.data.errors import InputError
from codeml_like.data.foreground import branch_name, label_foreground
from codeml_like.data.genetic_code import N_CODES, genetic_code
from codeml_like.data.tree_reader import has_nexus_tree

FRAGMENTS = [
    *"()[]{},;:#$'\"=>/*.-!?@ \t\n0123IGP",
    *("\u00a0", "\u00b2", "\u0663", "\u2013", "\ufeff", "\x1c", "\u0130", "\n\n", "  ", "//"),
    *("TAA", "TGA", "1e999", "nan", "-1", "9" * 30, "9" * 5000, "(" * 3000, "'" * 99, "[" * 99),
    *("#1", "$2", "{Test}", "{b}", "{AG}", " G\nG 2 3 3", " P", "end;", "matrix", "#NEXUS\n"),
]
HEADER_OPTIONS = [
    "2 9 G\nG 2 1 2\nx  ATGAAACCC\ny  ATGAAGCCC\n",
    "2 9 G\nG 2\n121\nx  ATGAAACCC\ny  ATGAAGCCC\n2 3\nx  ATG\ny  ATA\n",
    "2 9 GP\nG 2 2 1\nx  ATGAAACCC\ny  ATGAAGCCC\n\n4 1 2\n",
    "3 18\nx  ATGTGAAAATAACCCGGG\ny  ATGTGAAAATAACCCGGG\nz  ATGTGAAAATAACCCTAG\n",
]


def mutate(rng, text):
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randint(0, rng.choice([min(12, len(text)), len(text), len(text)]))
        end = start + rng.choice([0, 0, 1, 1, 3, 20, 10_000])
        insert = rng.choice(["", rng.choice(FRAGMENTS), rng.choice(FRAGMENTS), text[start:end] * 2])
        text = text[:start] + insert + text[end:]
    return text


def _alignment_case(rng):
    text = rng.choice(HEADER_OPTIONS) if rng.random() < 0.25 else random_alignment(rng)[2]
    count, code = rng.choice([1, 1, 1, 2]), genetic_code(rng.randrange(N_CODES))

    def read(damaged):
        for alignment in read_alignments(damaged, "input", [].append, count):
            assert len(set(alignment.names)) == len(alignment.characters) >= 2
            assert set(alignment.characters.tobytes().decode()) <= set(MEANINGS)
            codons = to_codons(alignment, code, rng.random() < 0.3, [].append)
            assert codons.n_sites > 0
            assert codons.compatible[codons.codons].any(axis=2).all()
        has_nexus_tree(damaged)

    return text, read


def _tree_case(rng):
    names, _, text = random_tree_text(rng)
    names = names[: rng.choice([len(names), rng.randint(2, len(names))])]

    def read(damaged):
        for tree in read_trees(damaged, "input", names, [].append):
            nodes = sorted([tree.root, *tree.children])
            assert nodes == list(range(tree.n_branches + 1))
            assert np.bincount(tree.parents)[tree.root :].min() >= 2
            assert tree.parents.min() == tree.root
            spec = f"clade({rng.choice(names)}, {branch_name(tree, names, 0)})"
            try:
                assert label_foreground(tree, names, mutate(rng, spec)).labels.any()
            except InputError:
                continue

    return text, read


def fuzz_readers(seed, n_cases):
    """Counts of outcomes, and the seconds that the slowest case took. Any other error is raised."""
    outcomes, slowest = Counter(), 0.0
    for case in range(n_cases):
        rng = random.Random(f"{seed}/{case}")
        kind, make_case = rng.choice([("alignment", _alignment_case), ("tree", _tree_case)])
        text, read = make_case(rng)
        damaged = mutate(rng, text)
        started = time.perf_counter()
        try:
            read(damaged)
            outcomes[f"{kind}s read"] += 1
        except InputError as error:
            message = str(error)
            assert message.startswith("input") and "\n" not in message, (message, damaged)
            outcomes[f"{kind}s refused"] += 1
        except Exception as error:
            raise AssertionError(f"seed {seed}, case {case}: {damaged[:2000]!r}") from error
        slowest = max(slowest, time.perf_counter() - started)
    return outcomes, slowest
