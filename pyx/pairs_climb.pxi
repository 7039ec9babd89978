# The maximum of a pair's likelihood, in the logs of the parameters.

cdef enum:
    MAX_STEPS = 300
    MAX_HALVINGS = 12
    FRESH_STEPS = 8  # a climb that takes more has scores that say little of its curvature
    SQUARE = MAX_PARAMETERS * MAX_PARAMETERS

cdef double SETTLED = 1e-8  # twice the gain in lnL that is expected of one more step
# The series of the derivatives are most of the work, and may be short while the summit is far.
cdef double ROUGH_SLOPES = 1e-3, FINE_SLOPES = 1e-7, FAR_GAIN = 0.02
cdef double LONGEST_STEP = 3.0
cdef double SAME_SUMMIT = 0.15  # relative distance
cdef double SHORT_STEP = 0.7  # over which the curvature is taken to be constant


cdef struct Point:
    double value
    double reach  # of a step from here
    double values[MAX_PARAMETERS]
    double gradient[MAX_PARAMETERS]
    double curvature[SQUARE]


cdef struct Secant:
    double step[MAX_PARAMETERS]
    double fall[MAX_PARAMETERS]  # of the gradient


cdef inline double inner(idx n, const double *x, const double *y) noexcept nogil:
    cdef double total = 0
    cdef idx i
    for i in range(n):
        total += x[i] * y[i]
    return total


cdef bint is_near(idx n, const double *values, const double *others) noexcept nogil:
    cdef idx p
    for p in range(n):
        if fabs(values[p] - others[p]) > SAME_SUMMIT * others[p]:
            return False
    return True


cdef void learn(idx n, double *curvature, const Secant *secant) noexcept nogil:
    """The BFGS update, with Powell's damping to keep the matrix positive definite."""
    cdef double expected[MAX_PARAMETERS]
    cdef double fall[MAX_PARAMETERS]
    cdef idx p, q
    for p in range(n):
        expected[p] = inner(n, curvature + p * n, secant.step)
    cdef double before = inner(n, expected, secant.step)
    cdef double after = inner(n, secant.fall, secant.step)
    if not before > 0:
        return
    cdef double share = 1 if after > 0.2 * before else 0.8 * before / (before - after)
    for p in range(n):
        fall[p] = share * secant.fall[p] + (1 - share) * expected[p]
    after = inner(n, fall, secant.step)
    for p in range(n):
        for q in range(n):
            curvature[p * n + q] += fall[p] * fall[q] / after - expected[p] * expected[q] / before


cdef void newton_step(idx n, const Point *at, const bint *moves, double *step) noexcept nogil:
    """Damped by the gradient, which bounds the step where the likelihood is flat."""
    cdef double a[SQUARE]
    cdef double factor
    cdef idx p, q, r
    for p in range(n):
        step[p] = at.gradient[p] if moves[p] else 0
        for q in range(n):
            a[p * n + q] = at.curvature[p * n + q] if moves[p] and moves[q] else 0
        a[p * n + p] += 1e-10 * a[p * n + p] + fabs(step[p]) / at.reach + 1e-12
    for p in range(n):
        for q in range(n):
            if q != p:
                factor = a[q * n + p] / a[p * n + p]
                step[q] -= factor * step[p]
                for r in range(p, n):
                    a[q * n + r] -= factor * a[p * n + r]
    for p in range(n):
        step[p] /= a[p * n + p]


cdef class PairClimber(PairSeries):
    cdef inline double bounded(self, idx p, double value) noexcept nogil:
        if value < self.lower[p] * (1 + 1e-9):
            return self.lower[p]
        return self.upper[p] if value > self.upper[p] * (1 - 1e-9) else value

    cdef inline bint is_blocked(self, idx p, double value, double direction) noexcept nogil:
        return value <= self.lower[p] if direction < 0 else value >= self.upper[p]

    cdef void guess(self, double *values) noexcept nogil:
        """Estimates by counting."""
        cdef double seen[MAX_PARAMETERS]
        cdef double offered[MAX_PARAMETERS]
        cdef double changes[2]
        cdef double fluxes[2]
        cdef double distances[2]
        cdef double shares[2]
        cdef idx p, cell, change, side, i, j, _
        for side in range(2):
            changes[side] = 0.01
            for cell in range(self.n_cells):
                changes[side] += self.counts[cell] * self.differences[2 * self.cells[cell] + side]
        for p in range(self.n_parameters):
            values[p] = self.bounded(p, 1)
        for _ in range(2):
            self.neutral_fluxes(values, fluxes)
            for side in range(2):
                shares[side] = fluxes[side] / (fluxes[0] + fluxes[1])
                distances[side] = -0.75 * log(
                    max(1 - changes[side] / (2.25 * self.n_sites * shares[side]), 0.1)
                )
            values[0] = self.bounded(0, 3 * inner(2, shares, distances))
            values[self.omega] = self.bounded(self.omega, distances[1] / distances[0])
            for p in range(self.omega):
                seen[p], offered[p] = 0.5, NO_FLUX
            for change in range(self.sources.shape[0]):
                i, j = self.sources[change], self.targets[change]
                seen[self.kinds[change]] += self.tally[i * WIDTH + j]
                offered[self.kinds[change]] += self.frequencies[i] * self.rate(change, values)
            for p in range(1, self.omega):
                values[p] = self.bounded(p, values[p] * seen[p] / offered[p] * offered[0] / seen[0])

    cdef double direction(self, const Point *at, double *step) noexcept nogil:
        """Sets a step that leaves no bound outwards. Returns the share of it that is inside."""
        cdef bint moves[MAX_PARAMETERS]
        cdef idx p, n = self.n_parameters
        cdef bint again = True
        cdef double bound, share = 1
        for p in range(MAX_PARAMETERS):
            moves[p] = p < n and not self.is_blocked(p, at.values[p], at.gradient[p])
        while again:
            newton_step(n, at, moves, step)
            again = False
            for p in range(n):
                if step[p] != 0 and self.is_blocked(p, at.values[p], step[p]):
                    moves[p], again = False, True
                    break
        for p in range(n):
            if step[p] != 0:
                bound = self.lower[p] if step[p] < 0 else self.upper[p]
                share = min(share, log(bound / at.values[p]) / step[p])
        return share

    cdef bint climb(self, double *values, double *value, double *known) noexcept nogil:
        """From `values`, in place. The curvature is the scores' outer product at each point,
        corrected by the last few steps. Gives up near a `known` summit, if there is one.
        Returns whether the climb converged.
        """
        cdef Point here, there
        cdef Secant secants[MAX_PARAMETERS]
        cdef Secant *secant
        cdef double step[MAX_PARAMETERS]
        cdef double share, gain, longest, tolerance = ROUGH_SLOPES
        cdef idx p, k, n = self.n_parameters, n_secants = 0, n_steps, halvings
        cdef bint was_rough, converged = False
        for p in range(n):
            here.values[p] = self.bounded(p, values[p])
        here.value = self.evaluate(here.values, tolerance, here.gradient, here.curvature)
        cdef double noise = 1e-13 * fabs(here.value - self.n_unreachable * log(IMPOSSIBLE))
        here.reach = LONGEST_STEP
        for n_steps in range(MAX_STEPS):
            for k in range(max(n_secants - n, 0), n_secants):
                learn(n, here.curvature, &secants[k % n])
            share = self.direction(&here, step)
            gain = inner(n, step, here.gradient)
            if fabs(gain) < SETTLED + noise and tolerance == FINE_SLOPES:
                converged = True
                for p in range(n):
                    # So short a step sharpens the estimates, and leaves lnL as it is.
                    if inner(n, step, step) < 1e-6:
                        here.values[p] = self.bounded(p, here.values[p] * exp(share * step[p]))
                break
            was_rough = tolerance == ROUGH_SLOPES
            if gain < FAR_GAIN:
                tolerance = FINE_SLOPES
            for halvings in range(4 if was_rough else MAX_HALVINGS):
                for p in range(n):
                    there.values[p] = self.bounded(p, here.values[p] * exp(share * step[p]))
                there.value = self.evaluate(
                    there.values, tolerance, there.gradient, there.curvature
                )
                if there.value - here.value > 1e-3 * share * gain - noise:
                    break
                share *= 0.4
            else:
                if was_rough:
                    tolerance, n_secants = FINE_SLOPES, 0
                    here.value = self.evaluate(
                        here.values, tolerance, here.gradient, here.curvature
                    )
                    continue
                converged = gain < 100 * (SETTLED + noise)
                break
            secant, longest = &secants[n_secants % n], 0
            for p in range(n):
                secant.step[p] = share * step[p]
                secant.fall[p] = here.gradient[p] - there.gradient[p]
                longest = max(longest, fabs(secant.step[p]))
            n_secants = n_secants + 1 if longest < SHORT_STEP else 0
            there.reach = min(max(longest, 0.05) if halvings else 2 * here.reach, LONGEST_STEP)
            if n_steps >= FRESH_STEPS:
                memcpy(there.curvature, here.curvature, sizeof(here.curvature))
                learn(n, there.curvature, secant)
                n_secants = 0
            here = there
            if known and is_near(n, here.values, known):
                here.value = -INFINITY
                break
        memcpy(values, here.values, n * sizeof(double))
        value[0] = here.value
        return converged
