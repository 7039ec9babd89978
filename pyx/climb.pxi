# Limited-memory BFGS, for surfaces that cost far less than a call from Python.

cdef enum:
    MEMORY = 48
    PATIENCE = 8  # steps in a row that must gain next to nothing
    MAX_STEPS = 20000

cdef double LONGEST_STEP = 0.3


cdef struct Point:
    double height
    double *x
    double *gradient
    double *pulls  # slopes in x^2, which unlike the gradient do not vanish on a bound
    double *curves  # a guess at the curvature, in a form that its landscape can solve with


cdef inline double dot(idx n, const double *x, const double *y) noexcept nogil:
    cdef double sums[4]
    cdef idx i, j
    for j in range(4):
        sums[j] = 0
    for i in range(n // 4):
        for j in range(4):
            sums[j] += x[4 * i + j] * y[4 * i + j]
    for i in range(n - n % 4, n):
        sums[0] += x[i] * y[i]
    return sums[0] + sums[1] + sums[2] + sums[3]


cdef class Landscape:
    cdef idx size, n_curves

    cdef int evaluate(self, Point *point) except -1 nogil:
        """Fill in all but `x`."""
        return 0

    cdef void solve(self, const Point *point, double *vector) noexcept nogil:
        """Divide by the guessed curvature."""
        cdef idx i
        for i in range(self.size):
            vector[i] /= point.curves[i]


cdef class Climb:
    cdef Landscape chart
    cdef idx size, n_learnt
    cdef Point here, trial, best
    cdef double[:, ::1] room, steps, changes
    cdef double[::1] direction
    cdef double inverse_curves[MEMORY]
    cdef double stretch  # how much flatter than the guess the surface has been

    def __init__(self, Landscape chart, x):
        self.chart, self.size = chart, chart.size
        room = np.empty((12, max(self.size, chart.n_curves)))
        room[0, :self.size] = x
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
    def x(self):
        return np.array(<double[:self.size]>self.here.x)

    @property
    def gradient(self):
        return np.array(<double[:self.size]>self.here.gradient)

    def run(self, double tolerance, idx max_steps=MAX_STEPS):
        """Climb until less than `tolerance` is left. Returns whether that point was reached.

        The landscape is left evaluated where the climb ends.
        """
        cdef bint converged
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                converged = self.ascend(tolerance, max_steps)
                self.chart.evaluate(&self.here)
        finally:
            restore_denormals(mode)
        return converged

    cdef int ascend(self, double tolerance, idx max_steps) except -1 nogil:
        cdef idx _, n_idle = 0
        cdef double slope, enough
        for _ in range(max_steps):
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
        self.chart.solve(&self.here, direction)
        for i in range(size):
            direction[i] *= stretch
        for age in reversed(range(count)):
            k = (self.n_learnt - 1 - age) % MEMORY
            weight = dot(size, &self.changes[k, 0], direction) * self.inverse_curves[k]
            add_multiple(size, weights[k] - weight, &self.steps[k, 0], direction)
        return dot(size, direction, self.here.gradient)

    cdef void learn(self) noexcept nogil:
        cdef idx i, k = self.n_learnt % MEMORY
        cdef double *solved = &self.direction[0]
        cdef double curve = 0, spread = 0
        for i in range(self.size):
            solved[i] = self.here.gradient[i] - self.best.gradient[i]
            curve += (self.best.x[i] - self.here.x[i]) * solved[i]
        self.chart.solve(&self.best, solved)
        for i in range(self.size):
            spread += (self.here.gradient[i] - self.best.gradient[i]) * solved[i]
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
