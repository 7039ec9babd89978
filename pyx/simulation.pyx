"""Evolution along a tree, one jump at a time.

Waiting times need only the current row of a rate matrix, so every site can have its own, and
frequencies may span any number of orders of magnitude.
"""

from libc.math cimport log1p

import ctypes

import numpy as np

ctypedef Py_ssize_t idx
ctypedef double (*Uniform)(void *) noexcept nogil


cdef inline idx pick(const double *cumulative, idx first, idx end, double u) noexcept nogil:
    """An index from `first` to before `end`, in proportion to the steps of `cumulative`."""
    cdef double target = u * cumulative[end - 1]
    while first < end - 1 and cumulative[first] <= target:
        first += 1
    return first


def evolve(
    const idx[::1] parents,  # (n_branches,), in pre-order; the root is node n_tips
    const idx[::1] children,
    const idx[::1] starts,  # (n_states + 1,), where each state's rates begin
    const idx[::1] targets,  # (n_rates,)
    const double[:, ::1] rates,  # (n_matrices, n_rates)
    const idx[:, :] matrices,  # (n_classes, n_branches)
    const idx[:, :] clocks,
    const double[::1] times,
    const double[::1] blend_cumulative,  # over the matrices that a branch draws one of
    const double[:, ::1] root_cumulative,  # (n_classes, n_states)
    const idx[::1] site_classes,
    bit_generator,
):
    """The state of every node at every site, (n_nodes, n_sites)."""
    interface = bit_generator.ctypes
    cdef size_t address = ctypes.cast(interface.next_double, ctypes.c_void_p).value
    cdef Uniform uniform = <Uniform>address
    cdef void *random = <void *><size_t>interface.state_address

    cdef idx n_states = starts.shape[0] - 1, site, k, branch, state, matrix, e
    cdef idx n_parts = blend_cumulative.shape[0]
    result = np.empty((parents.shape[0] + 1, site_classes.shape[0]), dtype=np.int16)
    cdef short[:, ::1] states = result
    cdef double[:, ::1] cumulative = np.array(rates)
    cdef const double *row
    cdef double left
    with bit_generator.lock, nogil:
        for matrix in range(cumulative.shape[0]):
            for state in range(n_states):
                for e in range(starts[state] + 1, starts[state + 1]):
                    cumulative[matrix, e] += cumulative[matrix, e - 1]
        for site in range(site_classes.shape[0]):
            k = site_classes[site]
            states[parents[0], site] = pick(&root_cumulative[k, 0], 0, n_states, uniform(random))
            for branch in range(parents.shape[0]):
                state = states[parents[branch], site]
                matrix = matrices[k, branch]
                if n_parts > 1:
                    matrix += pick(&blend_cumulative[0], 0, n_parts, uniform(random))
                row, left = &cumulative[matrix, 0], times[clocks[k, branch]]
                while starts[state + 1] > starts[state] and row[starts[state + 1] - 1] > 0:
                    left += log1p(-uniform(random)) / row[starts[state + 1] - 1]
                    if left <= 0:
                        break
                    state = targets[pick(row, starts[state], starts[state + 1], uniform(random))]
                states[children[branch], site] = state
    return result
