# Limited-memory BFGS on a Chart.

cdef enum:
    MEMORY = 48
    PATIENCE = 8  # steps in a row that must gain next to nothing
    MAX_STEPS = 20000

cdef double LONGEST_STEP = 0.3


cdef class Climb:
    cdef Chart chart
    cdef idx size, n_learnt
    cdef Point here, trial, best
    cdef double[:, ::1] room, steps, changes
    cdef double[::1] direction
    cdef double inverse_curves[MEMORY]
    cdef double stretch  # how much flatter than the guess the surface has been

    def __init__(self, Chart chart, x):
        self.chart, self.size = chart, chart.size
        room = np.empty((12, self.size))
        room[0] = x
        self.room, self.direction = room, np.empty(self.size)
        self.steps, self.changes = np.empty((2, MEMORY, self.size))
        self.here, self.trial, self.best = self.point(0), self.point(4), self.point(8)
        chart.evaluate(&self.here)

    cdef Point point(self, idx row):
        return Point(
            0, &self.room[row, 0], &self.room[row + 1, 0], &self.room[row + 2, 0],
            &self.room[row + 3, 0],
        )

    @property
    def height(self):
        return self.here.height

    @property
    def gradient(self):
        return np.array(<double[:self.size]>self.here.gradient)

    def run(self, double tolerance):
        """Climb until less than `tolerance` is left. Returns whether that point was reached."""
        cdef bint converged
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                converged = self.ascend(tolerance)
                self.chart.evaluate(&self.here)
        finally:
            restore_denormals(mode)
        return converged

    def values(self):
        """After `run`: the root frequencies, each edge's P, and its Qt or zeros."""
        cdef Chart chart = self.chart
        rates = np.array(chart.rates).reshape(-1, chart.n, chart.n)
        if chart.is_homogeneous:
            times = [chart.time(&self.here, e) for e in range(chart.n_edges)]
            rates = np.multiply.outer(times, rates[0])
        return (*chart.surface.split(chart.surface.values), rates)

    cdef int ascend(self, double tolerance) except -1 nogil:
        cdef idx _, n_idle = 0
        cdef double slope, enough
        for _ in range(MAX_STEPS):
            enough = max(tolerance, 4e-15 * fabs(self.here.height))
            slope = self.find_direction()
            if n_idle < PATIENCE and self.search_line(slope, enough):
                n_idle = n_idle + 1 if self.best.height - self.here.height < enough else 0
                self.learn()
                self.here, self.best = self.best, self.here
            elif self.n_learnt and n_idle < PATIENCE and not slope < 100 * enough:
                self.n_learnt = 0
            elif self.leave_bounds(enough):
                self.n_learnt = n_idle = 0
            else:
                return self.here.height > -1e300
        return False

    cdef double find_direction(self) noexcept nogil:
        """The two-loop recursion. Returns the slope along the direction."""
        cdef double weights[MEMORY]
        cdef double *direction = &self.direction[0]
        cdef idx i, k, age, size = self.size, count = min(self.n_learnt, <idx>MEMORY)
        cdef double weight, stretch = self.stretch if count else 1
        for i in range(size):
            direction[i] = self.here.gradient[i]
        for age in range(count):
            k = (self.n_learnt - 1 - age) % MEMORY
            weights[k] = dot(size, &self.steps[k, 0], direction) * self.inverse_curves[k]
            add_multiple(size, -weights[k], &self.changes[k, 0], direction)
        for i in range(size):
            direction[i] *= stretch / self.here.curves[i]
        for age in reversed(range(count)):
            k = (self.n_learnt - 1 - age) % MEMORY
            weight = dot(size, &self.changes[k, 0], direction) * self.inverse_curves[k]
            add_multiple(size, weights[k] - weight, &self.steps[k, 0], direction)
        return dot(size, direction, self.here.gradient)

    cdef void learn(self) noexcept nogil:
        cdef idx i, k = self.n_learnt % MEMORY
        cdef double change, curve = 0, spread = 0
        for i in range(self.size):
            change = self.here.gradient[i] - self.best.gradient[i]
            curve += (self.best.x[i] - self.here.x[i]) * change
            spread += change * change / self.best.curves[i]
        if not curve > 1e-12 * spread > 0:
            return
        for i in range(self.size):
            self.steps[k, i] = self.best.x[i] - self.here.x[i]
            self.changes[k, i] = self.here.gradient[i] - self.best.gradient[i]
        self.inverse_curves[k], self.stretch = 1 / curve, curve / spread
        self.n_learnt += 1

    cdef int search_line(self, double slope, double enough) except -1 nogil:
        """Whether a higher point was found, and left in `best`."""
        cdef const double *direction = &self.direction[0]
        cdef double gain, shrink, length, longest = 0, best_gain = 0
        cdef idx i
        for i in range(self.size):
            longest = max(longest, fabs(direction[i]))
        longest = LONGEST_STEP / longest
        length = min(1.0, longest)
        while length * slope > enough / 1000:
            for i in range(self.size):
                self.trial.x[i] = self.here.x[i] + length * direction[i]
            self.chart.evaluate(&self.trial)
            gain = self.trial.height - self.here.height
            if best_gain and not gain > best_gain:
                break
            if gain > 1e-4 * length * slope:
                self.best, self.trial, best_gain = self.trial, self.best, gain
                if length >= longest or dot(self.size, direction, self.best.gradient) < 0.8 * slope:
                    break
                length = min(4 * length, longest)
            else:
                shrink = length * slope / (2 * (length * slope - gain))
                length *= min(shrink, 0.5) if shrink > 0.1 else 0.1
                longest = length
        return best_gain > 0

    cdef int leave_bounds(self, double enough) except -1 nogil:
        """A zero is stationary in the coordinates even where the surface rises inward."""
        cdef double x, promise, distance = 1e-2
        cdef idx i
        while True:
            promise = 0
            for i in range(self.size):
                x = self.trial.x[i] = self.here.x[i]
                if x * x < distance / 10 and self.here.pulls[i] * distance > 100 * enough:
                    self.trial.x[i] = sqrt(x * x + distance)
                    promise += self.here.pulls[i] * distance
            if not 0 < promise < 1e300:
                return False
            self.chart.evaluate(&self.trial)
            if self.trial.height > self.here.height + 10 * enough:
                self.here, self.trial = self.trial, self.here
                return True
            distance /= 10


cdef inline void add_multiple(idx n, double factor, const double *x, double *y) noexcept nogil:
    cdef idx i
    for i in range(n):
        y[i] += factor * x[i]
