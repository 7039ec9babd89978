"""The likelihood and its gradient, as tasks that need no GIL and may run side by side.

The exponentials and the path for four states are built into this module, to spare imports.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport PyObject

from crew cimport Work
from vector cimport (
    Kernels, fill_offsets, flush_denormals, idx, real, restore_denormals, transpose,
    widest_kernels,
)

import numpy as np

cdef bint SINGLE = sizeof(real) == 4

include "exponential.pxi"
include "four_states.pxi"
include "limb.pxi"
include "mix.pxi"

cdef enum:
    FORWARD  # over one limb of a strand
    MIX  # the classes of the strand's block, which gives the seeds of the reverse pass
    BACKWARD
    GATHER  # adds the slopes of the BACKWARD tasks before it, in their order
    WAIT

TASK_KINDS = (FORWARD, MIX, BACKWARD, GATHER, WAIT)


cdef struct Task:
    idx kind, strand, limb
    # Where its memory starts. Without a store of its own, the reverse pass repeats the forward.
    idx store, joints, slopes


cdef struct Group:
    # The numbers of one `Classes`, and the gradient in them.
    idx first_class, n_rates, root_step
    bint is_discrete
    const double *rates
    const double *times
    const double *roots
    const double *blend
    double *by_rates
    double *by_times
    double *by_roots
    double *by_blend


cdef void *address(array, idx item_size) except? NULL:
    """The array must be contiguous, and outlive the pointer."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void *start = view.buf
    cdef bint is_right = view.itemsize == item_size
    PyBuffer_Release(&view)
    if not is_right:
        raise TypeError("an array has the wrong type")
    return start


cdef inline double *doubles(array) except? NULL:
    return <double *>address(array, sizeof(double))


@cython.final
cdef class Sweep:
    """Evaluates one planned likelihood. `load` it, then `run` it or give `work` to a crew."""

    cdef Strand *strands
    cdef Group *groups
    cdef PyObject **exponentiators  # (n_threads, n_groups)
    cdef const Task *tasks
    cdef idx n_tasks, n_groups, n_classes, n_patterns, n_rows, n_scratch, n_store
    cdef readonly idx private_size  # of a thread's memory
    cdef double smallest, log_zero
    cdef const double *counts
    cdef const double *weights
    cdef double *logs
    cdef double *seeds
    cdef double *by_pattern
    cdef double *slopes
    cdef real *shared
    cdef real *private
    cdef Work job
    cdef readonly object work
    cdef list planned
    cdef tuple loaded

    def __init__(
        self, strands, groups, vector_bytes, exponentiators, counts, double smallest, log_zero
    ):
        cdef Strand *s
        cdef idx i, thread, n_requests = 0
        cdef const Limb *limb
        self.planned = [strands, exponentiators, counts]
        self.counts, self.n_patterns = doubles(counts), len(counts)
        self.smallest, self.log_zero, self.n_groups = smallest, log_zero, len(groups)
        self.groups = <Group *>self.allocate(len(groups) * sizeof(Group))
        self.strands = <Strand *>self.allocate(len(strands) * sizeof(Strand))
        self.exponentiators = <PyObject **>self.allocate(
            len(exponentiators) * len(groups) * sizeof(PyObject *)
        )
        cdef idx **row_at = <idx **>self.allocate(len(groups) * sizeof(idx *))
        for i, group in enumerate(groups):
            self.groups[i].first_class = self.n_classes
            self.groups[i].is_discrete = group.is_discrete
            self.n_classes += len(group.matrices)
            for thread, own in enumerate(exponentiators):
                self.exponentiators[thread * self.n_groups + i] = <PyObject *><Exponentiator?>own[i]
            row_at[i] = <idx *>self.allocate((group.space.n_states + CHUNK) * sizeof(idx))
            fill_offsets(row_at[i], group.space.n_states + CHUNK, self.exponentiator(0, i).width)

        n_ones = 1 + max([len(strand.sums.states) for strand in strands])
        self.planned.append(np.ones(n_ones, dtype=np.single if SINGLE else np.double))
        cdef const real *ones = <real *>address(self.planned[len(self.planned) - 1], sizeof(real))
        for i, strand in enumerate(strands):
            s = self.strands + i
            s.group, s.n_parts, s.n_joint_rows = strand.group, strand.n_parts, strand.n_joint_rows
            s.kernels, s.row_at = widest_kernels(vector_bytes[s.group]), row_at[s.group]
            s.n, s.width = self.exponentiator(0, s.group).n, self.exponentiator(0, s.group).width
            s.members = <idx *>address(strand.members, sizeof(idx))
            s.n_members = len(strand.members)
            s.first_pattern = strand.rows.patterns.start
            s.n_patterns = strand.rows.patterns.stop - s.first_pattern
            s.steps = <Step *>address(strand.steps, sizeof(idx))
            s.first_root = len(strand.steps) - s.n_members
            s.limbs = <Limb *>address(strand.limbs, sizeof(idx))
            s.wanted = <Wanted *>address(strand.wanted, sizeof(idx))
            s.matrix_rows = <idx *>address(strand.matrix_rows, sizeof(idx))
            s.left_rows = <int *>address(strand.rows.below, sizeof(int))
            s.right_rows = s.left_rows + <idx>strand.rows.below.shape[1]
            s.sum_starts = <int *>address(strand.sums.starts, sizeof(int))
            s.sum_states, s.ones = <int *>address(strand.sums.states, sizeof(int)), ones
            self.n_scratch = max(self.n_scratch, scratch_size(s.n, s.width))
            for limb in s.limbs[:len(strand.limbs)]:
                self.n_rows = max(self.n_rows, limb.n_rows)
                self.n_store = max(self.n_store, limb.n_rows * s.width)
                n_requests = max(n_requests, n_wanted(s, limb))
        self.n_scratch, self.n_rows = whole_lines(self.n_scratch), whole_lines(self.n_rows)
        self.n_store = whole_lines(self.n_store)
        self.private_size = self.n_scratch + self.n_rows + 2 * self.n_store
        self.private_size += whole_lines(n_requests * sizeof(Request) // sizeof(real))
        self.job = Work(run_task, <void *>self)
        self.work = PyCapsule_New(&self.job, "work", NULL)

    cdef void *allocate(self, idx n_bytes) except? NULL:
        array = np.zeros(n_bytes // 8 + 1)
        self.planned.append(array)
        return address(array, 8)

    cdef inline Exponentiator exponentiator(self, idx thread, idx group):
        return <Exponentiator>self.exponentiators[thread * self.n_groups + group]

    def load(self, tasks, shared, private, numbers, logs, gradient=None):
        """`numbers` has the rates, times, roots and blend of each group, as contiguous doubles.

        `logs`, (n_classes, n_patterns), takes the log-likelihoods. A gradient needs (weights,
        seeds, slopes, by_pattern, totals): two pieces of memory, the patterns' lnL, and zeros
        shaped like `numbers`. `logs` then takes each class's likelihood over the mixture's.
        """
        cdef Group *group
        cdef idx i
        self.loaded = (tasks, shared, private, numbers, logs, gradient)
        self.tasks, self.n_tasks = <Task *>address(tasks, sizeof(idx)), len(tasks)
        self.shared = <real *>address(shared, sizeof(real))
        self.private = <real *>address(private, sizeof(real))
        self.logs, self.seeds = doubles(logs), NULL
        for i, (rates, times, roots, blend) in enumerate(numbers):
            group = self.groups + i
            group.rates, group.n_rates = doubles(rates), rates.size // len(rates)
            group.times, group.blend = doubles(times), doubles(blend)
            group.roots = doubles(roots)
            group.root_step = roots.shape[1] if roots.ndim == 2 and len(roots) > 1 else 0
        if gradient is None:
            return
        weights, seeds, slopes, by_pattern, totals = gradient
        self.weights, self.seeds = doubles(weights), doubles(seeds)
        self.slopes, self.by_pattern = doubles(slopes), doubles(by_pattern)
        for i, (rates, times, roots, blend) in enumerate(totals):
            group = self.groups + i
            group.by_rates, group.by_times = doubles(rates), doubles(times)
            group.by_roots, group.by_blend = doubles(roots), doubles(blend)

    def run(self):
        cdef idx index
        with nogil:
            for index in range(self.n_tasks):
                run_task(<void *>self, index, 0)

    def unload(self):
        """Let go of the memory."""
        self.loaded, self.n_tasks = None, 0

    cdef void visit(self, const Task *task, idx thread) noexcept nogil:
        cdef const Strand *s = self.strands + task.strand
        cdef const Limb *limb = s.limbs + task.limb
        cdef const Group *group = self.groups + s.group
        cdef PyObject *kernel = self.exponentiators[thread * self.n_groups + s.group]
        cdef bint is_root = limb.end_step > s.first_root
        cdef idx member, at
        cdef Room room
        room.scratch = self.private + thread * self.private_size
        room.exponents = <int *>(room.scratch + self.n_scratch)
        room.adjoints = room.scratch + self.n_scratch + self.n_rows
        room.store = room.adjoints + self.n_store if task.store < 0 else self.shared + task.store
        cdef Request *requests = <Request *>(room.adjoints + 2 * self.n_store)
        room.joint_exponents = <int *>(self.shared + task.joints)
        room.joints = self.shared + task.joints + whole_lines(s.n_joint_rows)
        room.joint_adjoints = room.joints + s.n_joint_rows * s.width

        if task.kind == FORWARD or task.store < 0:
            store_transitions(<Exponentiator>kernel, s, limb, group, room.store, requests)
            prune(s, limb, &room, task.kind == BACKWARD)
        cdef double *slopes = self.slopes + task.slopes
        for member in reversed(range(s.n_members if is_root else 0)):
            at = (group.first_class + s.members[member]) * self.n_patterns + s.first_pattern
            if task.kind == FORWARD:
                prune_root(
                    s, member, &room, group.roots + s.members[member] * group.root_step,
                    self.log_zero, self.logs + at, self.seeds + at if self.seeds else NULL,
                )
            else:
                reverse_root(
                    s, member, &room, group.roots + s.members[member] * group.root_step,
                    self.seeds + at, slopes + root_slopes_at(s, limb, group) + member * s.n,
                )
        if task.kind == BACKWARD:
            reverse(s, limb, &room)
            memset(slopes, 0, root_slopes_at(s, limb, group) * sizeof(double))
            reverse_transitions(<Exponentiator>kernel, s, limb, group, &room, requests, slopes)

    cdef void mix(self, const Strand *s) noexcept nogil:
        cdef idx first = s.first_pattern, k, p, at
        cdef double share
        mix_rows(
            self.n_classes, s.n_patterns, self.weights, self.logs + first, self.n_patterns,
            self.by_pattern + first,
        )
        for k in range(self.n_classes):
            for p in range(first, first + s.n_patterns):
                at = k * self.n_patterns + p
                if self.seeds[at] > self.smallest:
                    share = self.logs[at] * self.weights[k] * self.counts[p]
                    self.seeds[at] = share / self.seeds[at]
                else:
                    self.seeds[at] = 0

    cdef void gather(self, const Task *task) noexcept nogil:
        cdef const Strand *s = self.strands + task.strand
        cdef const Limb *limb = s.limbs + task.limb
        cdef const Group *group = self.groups + s.group
        cdef const Wanted *wanted = first_wanted(s, limb)
        cdef const double *slopes = self.slopes + task.slopes
        cdef idx i, count = n_wanted(s, limb), n_rates = group.n_rates
        for i in range(count):
            if not i or wanted[i].matrix != wanted[i - 1].matrix:
                slopes = add(n_rates, slopes, group.by_rates + wanted[i].matrix * n_rates)
        for i in range(0 if group.is_discrete else count):
            group.by_times[wanted[i].clock] += slopes[i]
        slopes = add(s.n_parts, slopes + count, group.by_blend)
        for i in range(s.n_members if limb.end_step > s.first_root else 0):
            slopes = add(s.n, slopes, group.by_roots + s.members[i] * group.root_step)


cdef void run_task(void *sweep, idx index, idx thread) noexcept nogil:
    cdef const Task *task = (<Sweep>sweep).tasks + index
    cdef unsigned mode = flush_denormals()
    if task.kind == MIX:
        (<Sweep>sweep).mix((<Sweep>sweep).strands + task.strand)
    elif task.kind == GATHER:
        while (task - 1).kind == BACKWARD:
            task -= 1
            (<Sweep>sweep).gather(task)
    elif task.kind != WAIT:
        (<Sweep>sweep).visit(task, thread)
    restore_denormals(mode)


cdef inline idx whole_lines(idx size) noexcept nogil:
    return (size + 15) // 16 * 16


cdef inline const double *add(idx count, const double *source, double *total) noexcept nogil:
    """Returns the end of the source."""
    cdef idx i
    for i in range(count):
        total[i] += source[i]
    return source + count


cdef inline const Wanted *first_wanted(const Strand *s, const Limb *limb) noexcept nogil:
    return s.wanted + limb.first_transition * max(s.n_parts, 1)


cdef inline idx n_wanted(const Strand *s, const Limb *limb) noexcept nogil:
    return (limb.end_transition - limb.first_transition) * max(s.n_parts, 1)


cdef idx root_slopes_at(const Strand *s, const Limb *limb, const Group *group) noexcept nogil:
    """A limb's slopes are in its matrices' rates, in its times, in the blend and in any roots."""
    return limb.n_matrices * group.n_rates + n_wanted(s, limb) + s.n_parts


cdef void store_transitions(
    Exponentiator kernel, const Strand *s, const Limb *limb, const Group *group, real *store,
    Request *requests,
) noexcept nogil:
    cdef const Wanted *wanted = first_wanted(s, limb)
    cdef idx index, i, j
    if not group.is_discrete:
        kernel.run(group.rates, group.times, wanted, n_wanted(s, limb), requests, store, NULL, NULL)
    for index in range(n_wanted(s, limb) if group.is_discrete else 0):
        for i in range(s.width):
            for j in range(s.n):
                store[(wanted[index].row + j) * s.width + i] = (
                    group.rates[(wanted[index].matrix * s.n + i) * s.n + j] if i < s.n else 0
                )
    for index in range(limb.end_transition - limb.first_transition if s.n_parts else 0):
        kernel.blend(
            s.n_parts, group.blend, store + (limb.first_part + index * s.n_parts * s.n) * s.width,
            store + s.matrix_rows[limb.first_transition + index] * s.width,
        )


cdef void reverse_transitions(
    Exponentiator kernel, const Strand *s, const Limb *limb, const Group *group, const Room *room,
    Request *requests, double *slopes,
) noexcept nogil:
    cdef const Wanted *wanted = first_wanted(s, limb)
    cdef double *by_times = slopes + limb.n_matrices * group.n_rates
    cdef idx count = n_wanted(s, limb), index, at, i, j
    for index in range(limb.end_transition - limb.first_transition if s.n_parts else 0):
        at = (limb.first_part + index * s.n_parts * s.n) * s.width
        kernel.reverse_blend(
            s.n_parts, group.blend, room.store + at,
            room.adjoints + s.matrix_rows[limb.first_transition + index] * s.width,
            room.adjoints + at, by_times + count,
        )
    if not group.is_discrete:
        kernel.run(
            group.rates, group.times, wanted, count, requests, room.adjoints, slopes, by_times
        )
    for index in range(count if group.is_discrete else 0):
        if index and wanted[index].matrix != wanted[index - 1].matrix:
            slopes += group.n_rates
        for i in range(s.n):
            for j in range(s.n):
                slopes[i * s.n + j] += room.adjoints[(wanted[index].row + j) * s.width + i]
