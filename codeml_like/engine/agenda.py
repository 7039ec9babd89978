"""The tasks of one evaluation: their order, their memory, and which must wait for which."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from . import _pruning
from .autodiff import plain
from .plan import NONE, Limbs
from .process import Classes
from .strand import Strand
from .workspace import Graph, padded

FORWARD, MIX, BACKWARD, GATHER, WAIT = _pruning.TASK_KINDS
KEPT_BYTES = 1 << 30  # from the forward pass; the reverse pass repeats what does not fit
_LINE = 16  # numbers in a cache line


class _Visit(NamedTuple):
    """One limb of one strand, and where its memory starts within a slot."""

    strand: int
    limb: int
    store: int
    joints: int
    slopes: int


class _Unit(NamedTuple):
    """The visits whose memory is needed at the same time. A unit takes a slot, and frees it."""

    visits: list[_Visit]
    n_numbers: int
    n_slopes: int


class Agenda:
    """Threads change where memory lies, but no sum, and so no digit."""

    def __init__(
        self,
        strands: Sequence[Strand],
        groups: Sequence[Classes],
        limbs: Limbs,
        threads: int,
        item_size: int,
        has_gradient: bool,
    ) -> None:
        self._strands, self._groups, self._limbs = strands, groups, limbs
        self._has_gradient, self._most_kept = has_gradient, KEPT_BYTES // item_size
        # The reverse pass needs all classes of a block at once.
        parts = groupby(
            range(len(strands)), lambda n: strands[n].rows.patterns.start if has_gradient else n
        )
        self._units = units = [self._unit(numbers) for _, numbers in parts]
        size, n_slopes = max(u.n_numbers for u in units), max(u.n_slopes for u in units)
        n_slots = min(len(units), 2 * threads - 1, max(self._most_kept // max(size, 1), 1))
        self._n_slots, self.n_numbers, self.n_slopes = n_slots, n_slots * size, n_slots * n_slopes

        tasks = []
        for number, unit in enumerate(units):
            start, first_slope = number % n_slots * size, number % n_slots * n_slopes
            visits = [
                (strand, limb, store + start * (store != NONE), joints + start, at + first_slope)
                for strand, limb, store, joints, at in unit.visits
            ]
            tasks += [(FORWARD, *visit) for visit in visits]
            if has_gradient:
                tasks += [(MIX, *visits[0]), *((BACKWARD, *visit) for visit in reversed(visits))]
            tasks.append((GATHER if has_gradient else WAIT, *visits[0]))
        self.tasks = np.array(tasks, dtype=np.intp)

    def _unit(self, numbers: Iterator[int]) -> _Unit:
        visits, size, n_kept, n_slopes = [], 0, 0, 0
        for number in numbers:
            strand = self._strands[number]
            group, joints = self._groups[strand.group], size
            width, n_rates = padded(group.space.n_states), plain(group.rates)[0].size
            size += _whole_lines(strand.n_joint_rows)
            size += _whole_lines(strand.n_joint_rows * width * (1 + self._has_gradient))
            for limb, (n_rows, n_matrices, first, end, *_) in enumerate(strand.limbs.tolist()):
                store = _whole_lines(n_rows * width)
                is_kept = self._has_gradient and n_kept + store <= self._most_kept
                visits.append(_Visit(number, limb, size if is_kept else NONE, joints, n_slopes))
                size, n_kept = size + store * is_kept, n_kept + store * is_kept
                if self._has_gradient:
                    n_times = (end - first) * max(strand.n_parts, 1)
                    n_roots = len(strand.members) * width
                    n_slopes += n_matrices * n_rates + n_times + strand.n_parts + n_roots
        return _Unit(visits, size, n_slopes)

    @cached_property
    def graph(self) -> Graph:
        edges: list[tuple[int, int]] = []
        seats: list[int] = []
        ends: list[int] = []
        n_limbs = self._limbs.n_limbs
        for unit in self._units:
            first, count = len(seats), len(unit.visits)
            forward = range(first, first + count)
            middle = first + count
            seats += [task + 1 for task in forward]
            if len(ends) >= self._n_slots:
                edges += [(ends[-self._n_slots], task) for task in forward]
            links = [
                (start + lower, start + upper)
                for start in forward[::n_limbs]
                for lower, upper in self._limbs.links
            ]
            links += [(root, middle) for root in forward[n_limbs - 1 :: n_limbs]]
            edges += links
            if self._has_gradient:
                # The reverse pass is the mirror image, about the task that mixes.
                edges += [(2 * middle - later, 2 * middle - earlier) for earlier, later in links]
                edges += [(2 * middle - task, middle + count + 1) for task in forward]
                edges += [(end, middle + count + 1) for end in ends[-1:]]
                seats += [0, *(task + 1 for task in reversed(forward))]
            ends.append(len(seats))
            seats.append(0)
        return Graph.of(edges, seats)


def _whole_lines(size: int) -> int:
    return -(-size // _LINE) * _LINE
