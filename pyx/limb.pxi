# Felsenstein's pruning over the subtree patterns of one limb, and its reverse pass.
#
# All numbers live in padded rows. A step multiplies the messages of a node's two children, rescales
# the product by a power of two where it is small, and carries it up the branch. Products are not
# kept: the reverse pass forms them again, which costs less than fetching them.

from libc.math cimport M_LN2, frexp, ldexp, log
from libc.string cimport memset

from layout cimport FRESH_LEFT, FRESH_RIGHT, FRESH_TRANSITION, NONE, Limb, Step, Wanted, joint

cdef enum:
    CHUNK = 48  # rows worked on at a time

cdef real RESCALE_BELOW = 1e-7 if SINGLE else 1e-40


cdef struct Strand:
    # Some site classes over one block of patterns.
    const Kernels *kernels
    idx group, n, width, n_parts, n_members, first_pattern, n_patterns, n_joint_rows
    const idx *members  # the classes, counted within their group
    const Step *steps
    idx first_root  # the step of the first member at the root
    const Limb *limbs
    const Wanted *wanted
    const idx *matrix_rows
    const int *left_rows
    const int *right_rows
    const int *sum_starts
    const int *sum_states
    const real *ones  # as many as `sum_states`
    const idx *row_at


cdef struct Room:
    # The memory of one pass over a limb.
    real *store
    real *adjoints
    int *exponents  # the power of two that each row of `store` is to be taken times
    real *joints
    real *joint_adjoints
    int *joint_exponents
    real *scratch  # of `scratch_size`


cdef inline idx scratch_size(idx n_states, idx width) noexcept nogil:
    return (2 * CHUNK + 2 + width) * width


cdef inline real *rows_at(real *own, real *joints, idx place, idx width) noexcept nogil:
    return own + place * width if place >= 0 else joints + joint(place) * width


cdef inline int *exponents_at(const Room *room, idx place) noexcept nogil:
    return room.exponents + place if place >= 0 else room.joint_exponents + joint(place)


cdef void prune(const Strand *s, const Limb *limb, const Room *room, bint is_repeat) noexcept nogil:
    """All steps but the root's. A repeat leaves alone the joints, which it has written before."""
    cdef idx index, start, count, j, width = s.width
    cdef const Step *step
    cdef real *out
    cdef real *product
    for j in range(width):
        room.store[j] = 1
    room.exponents[0] = 0
    for index in range(limb.first_step, min(limb.end_step, s.first_root)):
        step = s.steps + index
        if step.left == NONE:
            show_tip(s, step, room.store)
            memset(room.exponents + step.message, 0, step.n_rows * sizeof(int))
        elif step.message >= 0 or not is_repeat:
            for start from 0 <= start < step.n_rows by CHUNK:
                count = min(step.n_rows - start, <idx>CHUNK)
                out = rows_at(room.store, room.joints, step.message, width) + start * width
                product = out if step.transition == NONE else room.scratch
                join_up(
                    s, step, room, start, count, product, exponents_at(room, step.message) + start
                )
                if step.transition != NONE:
                    carry(s, count, product, room.store + step.transition * width, out)


cdef void prune_root(
    const Strand *s, idx member, const Room *room, const double *root, double log_zero,
    double *logs, double *scaled,
) noexcept nogil:
    """Each pattern's log-likelihood in one class, and its likelihood less the powers of two."""
    cdef const real *frequencies = padded_root(s, room, root)
    cdef int powers[CHUNK]
    cdef idx start, count, i
    cdef double likelihood
    for start from 0 <= start < s.n_patterns by CHUNK:
        count = min(s.n_patterns - start, <idx>CHUNK)
        join_up(s, s.steps + s.first_root + member, room, start, count, room.scratch, powers)
        for i in range(count):
            likelihood = s.kernels.dot(s.width, room.scratch + i * s.width, frequencies)
            logs[start + i] = (log(likelihood) if likelihood > 0 else log_zero) + M_LN2 * powers[i]
            if scaled:
                scaled[start + i] = likelihood


cdef void reverse_root(
    const Strand *s, idx member, const Room *room, const double *root, const double *seeds,
    double *root_slopes,
) noexcept nogil:
    """`seeds` are the adjoint of `scaled`. The members must come last first."""
    cdef const Step *step = s.steps + s.first_root + member
    cdef real *frequencies = padded_root(s, room, root)
    cdef real *slopes = frequencies + s.width
    cdef real *share = room.scratch + CHUNK * s.width
    cdef real weights[CHUNK]
    cdef int powers[CHUNK]
    cdef idx start, count, i
    clear_fresh(s, step, room)
    memset(slopes, 0, s.width * sizeof(real))
    for start from 0 <= start < s.n_patterns by CHUNK:
        count = min(s.n_patterns - start, <idx>CHUNK)
        for i in range(count):
            weights[i] = seeds[start + i]
        join(s, step, room, start, count, room.scratch, powers)
        s.kernels.multiply(
            1, count, s.width, weights, 0, 1, room.scratch, s.row_at, slopes, s.row_at, True
        )
        s.kernels.multiply(
            count, 1, s.width, weights, 1, 0, frequencies, s.row_at, share, s.row_at, False
        )
        split(s, step, room, start, count, share, powers)
    for i in range(s.n):
        root_slopes[i] = slopes[i]


cdef void reverse(const Strand *s, const Limb *limb, const Room *room) noexcept nogil:
    """After any root's steps. The result is the adjoints of the transition matrices."""
    cdef idx index, start, count, width = s.width
    cdef const Step *step
    cdef real *flipped = room.scratch + (2 * CHUNK + 2) * width
    cdef real *adjoint
    cdef real *share
    cdef int powers[CHUNK]
    memset(flipped, 0, s.n * width * sizeof(real))
    for index in reversed(range(limb.first_step, min(limb.end_step, s.first_root))):
        step = s.steps + index
        if step.left == NONE:
            reverse_tip(s, step, room.adjoints)
            continue
        clear_fresh(s, step, room)
        if step.transition != NONE:
            transpose(s.n, width, room.store + step.transition * width, flipped)
        for start from 0 <= start < step.n_rows by CHUNK:
            count = min(step.n_rows - start, <idx>CHUNK)
            join(s, step, room, start, count, room.scratch, powers)
            adjoint = rows_at(room.adjoints, room.joint_adjoints, step.message, width)
            share = adjoint = adjoint + start * width
            if step.transition != NONE:
                share = room.scratch + CHUNK * width
                s.kernels.multiply(
                    s.n, count, width, room.scratch, 1, width, adjoint, s.row_at,
                    room.adjoints + step.transition * width, s.row_at,
                    start or not step.fresh & FRESH_TRANSITION,
                )
                carry(s, count, adjoint, flipped, share)
            split(s, step, room, start, count, share, powers)


cdef real *padded_root(const Strand *s, const Room *room, const double *root) noexcept nogil:
    cdef real *row = room.scratch + 2 * CHUNK * s.width
    cdef idx j
    for j in range(s.width):
        row[j] = root[j] if j < s.n else 0
    return row


cdef void join(
    const Strand *s, const Step *step, const Room *room, idx start, idx count, real *product,
    int *powers,
) noexcept nogil:
    cdef real sums[CHUNK]
    cdef idx i
    s.kernels.join(
        count, s.width,
        rows_at(room.store, room.joints, step.left, s.width), s.left_rows + step.first + start,
        rows_at(room.store, room.joints, step.right, s.width), s.right_rows + step.first + start,
        product, sums,
    )
    for i in range(count):
        powers[i] = 0
        if 0 < sums[i] < RESCALE_BELOW:
            frexp(sums[i], powers + i)
            scale(s.width, product + i * s.width, powers[i])


cdef void join_up(
    const Strand *s, const Step *step, const Room *room, idx start, idx count, real *product,
    int *powers,
) noexcept nogil:
    """The powers include the children's."""
    cdef const int *left = exponents_at(room, step.left)
    cdef const int *right = exponents_at(room, step.right)
    cdef idx i, first = step.first + start
    join(s, step, room, start, count, product, powers)
    for i in range(count):
        powers[i] += left[s.left_rows[first + i]] + right[s.right_rows[first + i]]


cdef void split(
    const Strand *s, const Step *step, const Room *room, idx start, idx count, real *share,
    const int *powers,
) noexcept nogil:
    cdef idx i, width = s.width
    for i in range(count):
        if powers[i]:
            scale(width, share + i * width, powers[i])
    s.kernels.split(
        count, width, share,
        rows_at(room.store, room.joints, step.left, width), s.left_rows + step.first + start,
        rows_at(room.store, room.joints, step.right, width), s.right_rows + step.first + start,
        rows_at(room.adjoints, room.joint_adjoints, step.left, width),
        rows_at(room.adjoints, room.joint_adjoints, step.right, width),
    )


cdef inline void scale(idx width, real *row, int power) noexcept nogil:
    cdef real factor = <real>ldexp(1.0, -power)
    cdef idx j
    for j in range(width):
        row[j] *= factor


cdef inline void carry(
    const Strand *s, idx count, const real *rows, const real *matrix, real *out
) noexcept nogil:
    s.kernels.multiply(
        count, s.n, s.width, rows, s.width, 1, matrix, s.row_at, out, s.row_at, False
    )


cdef void clear_fresh(const Strand *s, const Step *step, const Room *room) noexcept nogil:
    # Clearing just before the first use finds the rows in cache when they are needed.
    if step.fresh & FRESH_LEFT:
        clear(s, room, step.left, step.left_size)
    if step.fresh & FRESH_RIGHT:
        clear(s, room, step.right, step.right_size)


cdef inline void clear(const Strand *s, const Room *room, idx place, idx n_rows) noexcept nogil:
    cdef real *rows = rows_at(room.adjoints, room.joint_adjoints, place, s.width)
    memset(rows, 0, n_rows * s.width * sizeof(real))


cdef void show_tip(const Strand *s, const Step *step, real *store) noexcept nogil:
    """A plain state's message is a row of the transition matrix; the others are sums."""
    if step.n_sums:
        s.kernels.combine(
            step.n_sums, s.width, s.sum_starts + step.first, s.sum_states, s.ones,
            store + step.transition * s.width, store + (step.transition + s.n) * s.width, False,
        )


cdef void reverse_tip(const Strand *s, const Step *step, real *adjoints) noexcept nogil:
    cdef idx i, e, j, width = s.width
    cdef real *matrix = adjoints + step.transition * width
    cdef real *row
    cdef const real *source
    # With hidden states, the message is only the sums.
    memset(matrix, 0, (step.message - step.transition) * width * sizeof(real))
    for i in range(step.n_sums):
        source = matrix + (s.n + i) * width
        for e in range(s.sum_starts[step.first + i], s.sum_starts[step.first + i + 1]):
            row = matrix + s.sum_states[e] * width
            for j in range(width):
                row[j] += source[j]
