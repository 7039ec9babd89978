"""Threads that share out a graph of tasks without the GIL.

A task may last less time than a sleeping thread takes to wake. So helpers keep looking for work,
and leave once there has been none for some milliseconds.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.pythread cimport (
    NOWAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)

from crew cimport Work
from vector cimport give_way, idx

cdef enum:
    PATIENCE = 20000  # looks for work
    TAKEN = -1
    NOBODY = -1


cdef class Crew:
    cdef PyThread_type_lock lock  # guards all else
    cdef Work work
    cdef idx n_threads, n_ready, n_left, first  # all tasks before the first are taken
    cdef int *waiting
    cdef const int *starts
    cdef const int *followers
    cdef const int *seats
    cdef int *homes

    def __cinit__(self):
        self.lock = PyThread_allocate_lock()
        if not self.lock:
            raise MemoryError

    def __dealloc__(self):
        if self.lock:
            PyThread_free_lock(self.lock)

    def run(
        self,
        work,  # a capsule of Work
        idx n_threads,  # helpers with higher numbers take no part
        int[::1] waiting,  # how many tasks each must wait for; overwritten
        const int[::1] starts,  # (n_tasks + 1,), of each task's followers
        const int[::1] followers,
        const int[::1] seats,  # tasks with one seat use the same memory
        int[::1] homes,  # the thread that last had each seat, and so has it in cache; updated
    ):
        """This thread is number 0. It returns when all tasks are done."""
        cdef Work *given = <Work *>PyCapsule_GetPointer(work, "work")
        cdef idx task
        with nogil:
            self.enter()
            self.work, self.n_threads, self.first = given[0], n_threads, 0
            self.waiting, self.starts, self.followers = &waiting[0], &starts[0], &followers[0]
            self.seats, self.homes, self.n_left = &seats[0], &homes[0], waiting.shape[0]
            for task in range(self.n_left):
                self.n_ready += not waiting[task]
            PyThread_release_lock(self.lock)
            while self.n_left:
                self.look(0)
            # The last helper's results are sure to be seen only after its hold on the lock.
            self.enter()
            PyThread_release_lock(self.lock)

    def help(self, idx thread):
        cdef idx looks = 0
        with nogil:
            while looks < PATIENCE:
                looks += 1
                if self.look(thread) or (self.n_left and thread < self.n_threads):
                    looks = 0

    cdef void enter(self) noexcept nogil:
        while not PyThread_acquire_lock(self.lock, NOWAIT_LOCK):
            give_way()

    cdef bint look(self, idx thread) noexcept nogil:
        """Do a task, if one is ready."""
        cdef idx task = TAKEN, edge
        if self.n_ready and thread < self.n_threads:
            self.enter()
            if self.n_ready and thread < self.n_threads:
                task = self.take(thread)
            PyThread_release_lock(self.lock)
        if task == TAKEN:
            give_way()
            return False
        self.work.run(self.work.context, task, thread)
        self.enter()
        for edge in range(self.starts[task], self.starts[task + 1]):
            self.waiting[self.followers[edge]] -= 1
            self.n_ready += not self.waiting[self.followers[edge]]
        self.n_left -= 1
        PyThread_release_lock(self.lock)
        return True

    cdef idx take(self, idx thread) noexcept nogil:
        """The first ready task that is no other thread's, or else the first."""
        cdef idx chosen = TAKEN, n_seen = 0, task, home
        while self.waiting[self.first] == TAKEN:
            self.first += 1
        task = self.first
        while n_seen < self.n_ready:
            if not self.waiting[task]:
                n_seen += 1
                home = self.homes[self.seats[task]]
                if chosen == TAKEN or home == thread or home == NOBODY:
                    chosen = task
                if home == thread or home == NOBODY:
                    break
            task += 1
        self.waiting[chosen], self.n_ready = TAKEN, self.n_ready - 1
        if self.seats[chosen]:  # seat 0 is for the tasks that any thread should take at once
            self.homes[self.seats[chosen]] = thread
        return chosen
