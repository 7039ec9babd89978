# Where the steps of a schedule keep their rows.

from libc.stdlib cimport qsort

from layout cimport (
    FRESH_LEFT, FRESH_RIGHT, FRESH_TRANSITION, NONE, Limb, Step, Wanted, joint,
)


cdef int by_matrix(const void *a, const void *b) noexcept nogil:
    cdef const Wanted *x = <const Wanted *>a
    cdef const Wanted *y = <const Wanted *>b
    if x.matrix != y.matrix:
        return 1 if x.matrix > y.matrix else -1
    return 1 if x.row > y.row else -1


cdef object structs(idx count, idx size):
    return np.zeros((count + 1, size // sizeof(idx)), dtype=np.intp)[:count]


def lay_out(
    const idx[:, ::1] work,  # the steps and transitions of `class_steps`
    const idx[:, ::1] transitions,
    const idx[::1] limb_of,  # (n_nodes,), never falling from one step to the next
    const idx[::1] n_rows,  # (n_nodes,), and the nodes' first entries in `below`
    const idx[::1] starts,
    const idx[::1] first_sums,  # (n_tips + 1,)
    idx n_states,
    idx n_parts,  # of a blended matrix, or 0
):
    """Arrays of Step, of Limb and of Wanted, the transitions' rows, and the joints' height."""
    cdef idx n_steps = work.shape[0], n_tips = first_sums.shape[0] - 1, root = n_rows.shape[0] - 1
    cdef idx copies = max(n_parts, 1), n_joint_rows = 0, t = 0, s, side, node, child, i, part
    arrays = (
        structs(n_steps, sizeof(Step)),
        structs(limb_of[root] + 1, sizeof(Limb)),
        structs(transitions.shape[0] * copies, sizeof(Wanted)),
        np.empty(transitions.shape[0], dtype=np.intp),
    )
    cdef idx[:, ::1] step_table = arrays[0], limb_table = arrays[1], wanted_table = arrays[2]
    cdef idx[::1] matrix_rows = arrays[3]
    cdef Step *steps = <Step *>&step_table[0, 0]
    cdef Wanted *wanted = <Wanted *>&wanted_table[0, 0]
    cdef Step *step
    cdef Limb *limb

    cdef unsigned char[::1] is_used = np.zeros(n_steps + transitions.shape[0], dtype=np.uint8)
    for s in reversed(range(n_steps)):
        for side in range(2):
            child = work[s, 1 + side]
            if child != NONE and not is_used[child]:
                is_used[child] = True
                steps[s].fresh |= FRESH_RIGHT if side else FRESH_LEFT
                if limb_of[work[child, 0]] != limb_of[work[s, 0]]:
                    steps[child].message = joint(n_joint_rows)
                    n_joint_rows += n_rows[work[child, 0]]
        if work[s, 3] != NONE and not is_used[n_steps + work[s, 3]]:
            is_used[n_steps + work[s, 3]] = True
            steps[s].fresh |= FRESH_TRANSITION

    for s in range(n_steps):
        node, step = work[s, 0], steps + s
        limb = <Limb *>&limb_table[limb_of[node], 0]
        if not limb.n_rows:
            limb.n_rows, limb.first_step, limb.first_transition = 1, s, t
        step.n_rows = n_rows[node]
        step.first = first_sums[node] if node < n_tips else starts[node]
        step.n_sums = first_sums[node + 1] - step.first if node < n_tips else 0
        if work[s, 3] == t:
            matrix_rows[t] = limb.n_rows
            limb.n_rows += n_states + step.n_sums
            t += 1
        limb.end_step, limb.end_transition = s + 1, t
        step.transition = NONE if work[s, 3] == NONE else matrix_rows[work[s, 3]]
        if node < n_tips:
            # A tip's message is the end of its matrix and the sums that follow it.
            step.message = step.transition + n_states + step.n_sums - step.n_rows
            step.left = NONE
            continue
        if node == root:
            step.message = NONE
        elif not step.message:
            step.message = limb.n_rows
            limb.n_rows += step.n_rows
        step.left, step.left_size = steps[work[s, 1]].message, steps[work[s, 1]].n_rows
        step.right_size = 1
        if work[s, 2] == NONE:
            step.fresh |= FRESH_RIGHT
        else:
            step.right, step.right_size = steps[work[s, 2]].message, steps[work[s, 2]].n_rows

    for i in range(limb_table.shape[0]):
        limb = <Limb *>&limb_table[i, 0]
        limb.first_part = limb.n_rows
        for t in range(limb.first_transition, limb.end_transition):
            for part in range(copies):
                wanted[t * copies + part] = Wanted(
                    transitions[t, 0] + part,
                    transitions[t, 1],
                    limb.n_rows + part * n_states if n_parts else matrix_rows[t],
                )
            limb.n_rows += n_parts * n_states
        s = limb.first_transition * copies
        qsort(wanted + s, limb.end_transition * copies - s, sizeof(Wanted), by_matrix)
        for t in range(s, limb.end_transition * copies):
            limb.n_matrices += t == s or wanted[t].matrix != wanted[t - 1].matrix
    return (*arrays, n_joint_rows)
