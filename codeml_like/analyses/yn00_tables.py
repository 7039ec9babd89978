"""What each codon, and each pair of codons, adds to the counts of yn00's methods."""

from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ..data.genetic_code import genetic_code
from ..engine.process import StateSpace

# The columns of `CodeTables.pairs`.
DIFFERENCES = slice(0, 4)  # by kind of change
NEUTRAL_SITES = slice(4, 16)  # nondegenerate, then four-fold: T, C, A, G, transitions, the rest
BY_DEGENERACY = slice(16, 22)  # transitions, then transversions, at 0-, 2- and 4-fold sites
N_MULTIPLE = 22  # codons that differ at more than one position


class CodeTables(NamedTuple):
    """A change's kind is 0 or 1 if synonymous, else 2 or 3; the odd ones are transversions."""

    space: StateSpace  # the single changes between sense codons
    kinds: np.ndarray  # (n_changes,)
    changed_bases: np.ndarray  # (n_changes,), the base before the change
    degeneracy: np.ndarray  # (n_states, 3), a codon's numbers of 0-, 2- and 4-fold sites
    # For two codons and each order of the three positions: the states passed through, and how
    # many steps are of each kind. A path through a stop has no steps, and stays at its start.
    paths: np.ndarray  # (n_states, n_states, 6, 4)
    steps: np.ndarray  # (n_states, n_states, 6, 4)
    has_choice: np.ndarray  # (n_states, n_states), whether weights of paths can matter
    pairs: np.ndarray  # (n_states, n_states, 24)


@cache
def code_tables(code_number: int) -> CodeTables:
    code = genetic_code(code_number)
    first, second = code.bases[:, None], code.bases[None]
    differs, is_transition = first != second, first ^ second == 1
    n_differences = differs.sum(axis=2)
    is_silent = code.amino_acids[:, None] == code.amino_acids
    kind = 2 * ~is_silent + ~is_transition.any(axis=2)
    sources, targets = np.nonzero(n_differences == 1)
    paths, steps = _paths(code_number, kind)
    n_paths = steps.any(axis=3).sum(axis=2)
    # Where every path has a stop, half a change is a transition and none is synonymous.
    blocked = np.multiply.outer(n_differences > 0, [0, 0, 0.5, -0.5])
    blocked[..., 3] += n_differences
    averaged = steps.sum(axis=2) / np.maximum(n_paths, 1)[..., None]

    n_silent = (differs & (is_silent & (n_differences == 1))[..., None]).sum(axis=1)
    folds = np.eye(3)[(n_silent + 1) // 2]  # (n_states, position, degeneracy)
    changes = np.stack([is_transition, differs & ~is_transition], axis=3) * 1.0
    by_degeneracy = changes.swapaxes(2, 3) @ (folds[:, None] + folds) / 2

    is_fixed, is_free = n_silent == 0, (n_silent == 3) & [False, False, True]
    neutral = [is_fixed[:, None] & is_fixed, is_free[:, None] & is_free & is_silent[..., None]]
    contents = np.concatenate([(np.eye(4)[first] + np.eye(4)[second]) / 2, changes], axis=3)
    columns = [
        np.where(n_paths[..., None] > 0, averaged, blocked),
        *((np.stack(neutral, axis=2) * 1.0 @ contents).transpose(2, 0, 1, 3)),
        by_degeneracy.reshape(*kind.shape, 6),
        np.multiply.outer(n_differences > 1, [1, 0]),  # and a blank, for an even width
    ]
    return CodeTables(
        StateSpace(np.arange(code.n_states), sources, targets),
        kind[sources, targets],
        code.bases[sources][differs[sources, targets]],
        folds.sum(axis=1),
        paths,
        steps,
        (n_differences > 1) & (n_paths > 0),
        np.ascontiguousarray(np.concatenate(columns, axis=2)),
    )


def _paths(code_number: int, kind: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    code = genetic_code(code_number)
    state_of = np.full(64, -1)
    state_of[code.sense] = range(code.n_states)
    # The bits of a codon's number that have changed after each step.
    masks = np.cumsum([(0, *order) for order in permutations((48, 12, 3))], axis=1)
    start, end = code.sense[:, None, None, None], code.sense[:, None, None]
    paths = state_of[start & ~masks | end & masks]
    paths = np.where((paths < 0).any(axis=3, keepdims=True), paths[..., :1], paths)
    before, after = paths[..., :-1], paths[..., 1:]
    # A byte for each kind, so that one sum counts them all.
    packed = np.where(np.eye(len(kind), dtype=bool), 0, 1 << 8 * kind)[before, after]
    total = packed[..., 0] + packed[..., 1] + packed[..., 2]
    return paths, total.astype("<u4")[..., None].view(np.uint8)
