from vector cimport idx


cdef struct Work:
    void (*run)(void *context, idx task, idx thread) noexcept nogil
    void *context
