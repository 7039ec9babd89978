# The maximum of a pair's likelihood.

cdef enum:
    MAX_STEPS = 300
    MAX_HALVINGS = 12
    FRESH_STEPS = 8  # a climb that takes more has scores that say little of its curvature

cdef double SETTLED = 1e-8  # twice the gain in lnL that is expected of one more step
# The series of the derivatives are most of the work, and may be short while the summit is far.
cdef double ROUGH_SLOPES = 1e-3, FINE_SLOPES = 1e-7, FAR_GAIN = 0.02
cdef double LONGEST_STEP = 3.0
cdef double SAME_SUMMIT = 0.15  # relative distance
cdef double SHORT_STEP = 0.7  # over which the curvature is taken to be constant


cdef struct Secant:
    double step[MAX_PARAMETERS]
    double fall[MAX_PARAMETERS]  # of the gradient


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


cdef class PairClimber(PairStepper):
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

    cdef void survey(self, Point *at, double tolerance, bint is_bent) noexcept nogil:
        at.value = self.evaluate(at.values, tolerance, at.gradient, at.curvature)
        at.is_bent = False
        self.turn(at, is_bent)

    cdef bint climb(self, double *values, double *value, double *known) noexcept nogil:
        """From `values`, in place. The curvature is the scores' outer product at each point,
        corrected by the last few steps. Gives up on heading for a higher `known` summit, which
        is its values and then its lnL. Returns whether the climb converged.
        """
        cdef Point here, there
        cdef Secant secants[MAX_PARAMETERS]
        cdef Secant *secant
        cdef double step[MAX_PARAMETERS]
        cdef double fluxes[2]
        cdef double share, gain, longest, tolerance = ROUGH_SLOPES
        cdef idx p, k, n = self.n_parameters, n_secants = 0, n_steps, halvings
        cdef bint was_rough, converged = False
        for p in range(n):
            here.values[p] = self.bounded(p, values[p])
        self.neutral_fluxes(known if known else here.values, fluxes)
        self.odds = fluxes[1] / fluxes[0]
        self.survey(&here, tolerance, False)
        cdef double noise = 1e-13 * fabs(here.value - self.n_unreachable * log(IMPOSSIBLE))
        here.reach = LONGEST_STEP
        for n_steps in range(MAX_STEPS):
            for k in range(max(n_secants - n, 0), n_secants):
                learn(n, here.curvature, &secants[k % n])
            if self.can_bend(&here) != here.is_bent:
                self.turn(&here, not here.is_bent)
                n_secants = 0
            self.direction(&here, step)
            share = self.share_inside(&here, step)
            gain = inner(n, step, here.gradient)
            if fabs(gain) < SETTLED + noise and tolerance == FINE_SLOPES:
                converged = True
                # So short a step sharpens the estimates, and leaves lnL as it is.
                if inner(n, step, step) < 1e-6:
                    there = here
                    self.move(&there, step, share, here.values)
                break
            was_rough = tolerance == ROUGH_SLOPES
            if gain < FAR_GAIN:
                tolerance = FINE_SLOPES
            for halvings in range(4 if was_rough else MAX_HALVINGS):
                self.move(&here, step, share, there.values)
                if known and here.value < known[n] and is_near(n, there.values, known):
                    value[0] = -INFINITY
                    return False
                self.survey(&there, tolerance, here.is_bent)
                if there.value - here.value > 1e-3 * share * gain - noise:
                    break
                share *= 0.4
            else:
                if was_rough:
                    tolerance, n_secants = FINE_SLOPES, 0
                    self.survey(&here, tolerance, here.is_bent)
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
        memcpy(values, here.values, n * sizeof(double))
        value[0] = here.value
        return converged
