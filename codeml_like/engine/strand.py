"""A strand is a few site classes that share work, over one block of patterns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from . import _patterns
from .autodiff import plain
from .plan import BlockRows, Limbs, TipSums, Traversal
from .process import Classes
from .workspace import padded

_STRAND_DOUBLES = 4 << 20  # classes that share work stay together up to a store of this size


class Schedule(NamedTuple):
    """The pruning steps of some classes, whatever the patterns."""

    members: np.ndarray  # the classes, counted within their group
    steps: np.ndarray  # rows of (node, left step, right step, transition)
    transitions: np.ndarray  # rows of (matrix, clock, node)


class Strand(NamedTuple):
    """A schedule laid out in rows, as pyx/layout.pxd describes."""

    group: int
    members: np.ndarray
    rows: BlockRows
    sums: TipSums
    n_parts: int  # of a blend, or 0
    steps: np.ndarray
    limbs: np.ndarray
    wanted: np.ndarray
    matrix_rows: np.ndarray
    n_joint_rows: int


def lay_out(
    work: Schedule, limbs: Limbs, rows: BlockRows, sums: TipSums, group: int, like: Classes
) -> Strand:
    n_parts = 0 if like.blend is None else len(plain(like.blend))
    sizes = (rows.n_rows, rows.starts, sums.firsts, like.space.n_states, n_parts)
    layout = _patterns.lay_out(work.steps, work.transitions, limbs.of_node, *sizes)
    return Strand(group, work.members, rows, sums, n_parts, *layout)


def variety(group: Classes) -> np.ndarray:
    """How many different transition matrices each branch has."""
    keys = np.sort(_transition_keys(group), axis=0)
    return 1 + (keys[1:] != keys[:-1]).sum(axis=0)


def schedules(
    traversal: Traversal, limbs: Limbs, group: Classes, varieties: np.ndarray, rows: BlockRows
) -> Iterator[Schedule]:
    """Keep together the classes that agree on the most widely shared branch."""
    sharing: dict[int, list[int]] = {}
    for member, key in enumerate(_transition_keys(group)[:, varieties.argmin()].tolist()):
        sharing.setdefault(key, []).append(member)
    pending = [np.array(sharing[key], np.intp) for key in sorted(sharing, reverse=True)]
    n_states = group.space.n_states
    one_class = rows.n_rows.sum() + n_states * (len(traversal.branches) - traversal.n_tips)
    limit = max(_STRAND_DOUBLES // padded(n_states), 2 * one_class)
    matrices, clocks = (table.T.astype(np.intc) for table in (group.matrices, group.clocks))

    def is_too_large(work: Schedule) -> bool:
        inner = work.transitions[:, 2] >= traversal.n_tips
        return rows.n_rows[work.steps[:, 0]].sum() + n_states * inner.sum() > limit

    while pending:
        members = pending.pop()
        own = (matrices.take(members, axis=1), clocks.take(members, axis=1))
        steps = _patterns.class_steps(traversal.children, traversal.branches, limbs.order, *own)
        work = Schedule(members, *steps)
        if len(members) * one_class > limit and is_too_large(work):
            pending += np.array_split(members, 2)[::-1]
        else:
            yield work


def _transition_keys(group: Classes) -> np.ndarray:
    return group.matrices.astype(np.int64) * (int(group.clocks.max()) + 1) + group.clocks
