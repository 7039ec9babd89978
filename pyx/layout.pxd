from vector cimport idx

cdef enum:
    NONE = -1
    # The adjoints that a step is the first to add to on the way down, and so must clear.
    FRESH_LEFT = 1
    FRESH_RIGHT = 2
    FRESH_TRANSITION = 4


cdef struct Step:
    # A place is a row of the limb's store, where row 0 is all ones and stands for a missing child.
    # Below NONE, it is row `joint(place)` of the joints, the messages that pass between limbs.
    idx message  # the place of the result; NONE at the root
    idx n_rows
    idx transition  # NONE without a branch
    idx left  # NONE at a tip
    idx right
    idx left_size
    idx right_size
    idx first  # the node's first entry in `below`; at a tip, its first entry in `sum_starts`
    idx n_sums  # at a tip, how many of the last rows are sums of rows of the transition matrix
    idx fresh


cdef struct Limb:
    idx n_rows  # of its store
    idx n_matrices  # that differ
    idx first_transition
    idx end_transition
    idx first_step
    idx end_step
    idx first_part  # the row from which the parts of blended matrices lie


cdef struct Wanted:
    idx matrix
    idx clock
    idx row  # where the exponential goes


cdef inline idx joint(idx place) noexcept nogil:
    """This is its own inverse."""
    return NONE - 1 - place
