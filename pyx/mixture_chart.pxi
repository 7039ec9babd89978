# A Table's likelihood for a mixture of continuous parts, in the angles of its parameters.
#
# The elements are a rate, and then the model's. The features are what the table sees of them:
# the classes' positions, their weights and the log of the rate.
#
# A median between two parts moves a long way for a tiny change in their weights, which makes a
# narrow, curved ridge. Its position then becomes the coordinate, and the share follows: a bridge.

cdef enum:
    LEG = 6  # steps between choices of coordinates
    MAX_LEGS = 300

cdef double RIDGE = 0.3  # a direction that the data say nothing about still takes limited steps
cdef double BRIDGE_UNIT = 10  # of a position, so that it moves about as far as an angle
cdef double STEEP = 60  # a median's slope in a share, from which a bridge is the better way


cdef class Chart(Landscape):
    cdef Table table
    cdef const double[::1] floor, span, midpoints
    cdef const idx[:, ::1] sources  # for a part's two parameters, an element or -1
    cdef idx first_share, zero_weight, n_features
    cdef idx bridge_share, bridge_class  # an element, or 0 without a bridge; and a class
    cdef double offset, changes, steepness
    cdef double[::1] elements, speeds, medians, features, slopes, information, centre, tilt, moves
    cdef double[:, ::1] parts, weight_slopes, jacobian, bends
    cdef double[:, :, ::1] median_slopes

    def __init__(
        self,
        Table table,
        space,  # with no fixed element
        parts,  # as mixture_medians takes them
        sources,
        idx first_share,  # the element where the parts' shares begin
        idx zero_weight,  # the element that weighs a first class of omega 0, or 0 without one
        double offset,  # a position is log(omega + offset)
        double changes,  # synonymous, at a site
    ):
        cdef idx n_medians = table.n_classes - (zero_weight > 0), size = space.n_free
        self.table, self.parts, self.sources = table, parts, sources
        self.floor, self.span, self.midpoints = space.floor, space.span, space.midpoints
        self.first_share, self.zero_weight = first_share, zero_weight
        self.offset, self.changes = offset, changes
        self.size, self.n_curves, self.n_features = size, size * size, 2 * table.n_classes + 1
        self.elements, self.speeds = np.empty((2, size))
        self.medians, self.median_slopes = np.zeros(n_medians), np.empty((n_medians, len(parts), 3))
        self.features, self.slopes, self.information = np.zeros((3, self.n_features))
        self.centre, self.tilt, self.moves = np.zeros((3, self.n_features))
        self.weight_slopes = np.zeros((len(parts), len(parts)))
        self.jacobian = np.zeros((size, self.n_features))
        self.bends = np.zeros((self.n_features, self.n_features))

    def correct(self, centre, tilt, bends):
        """Add a quadratic in the features to the table's likelihood. Far away it levels off."""
        self.centre, self.tilt, self.bends = centre, tilt, bends

    def at(self, const double[::1] angles):
        """The features, the table's slopes in them, and a guess at its curvatures."""
        self.bridge_share = 0
        self.look_up(&angles[0])
        return np.array([self.features, self.slopes, self.information])

    def climb(self, angles, double tolerance):
        """The heights at the start and at the top, and the angles there."""
        cdef Climb climb = None
        cdef idx _, n_rests = 0
        cdef double before
        self.bridge_share = 0
        x = np.array(angles)
        start = Climb(self, x).height
        for _ in range(MAX_LEGS):
            if self.choose_bridge(x) or climb is None:
                climb = Climb(self, x)
            elif n_rests:
                break
            before = climb.here.height
            n_rests += climb.run(tolerance, LEG) or climb.here.height < before + tolerance
            x = climb.x
            if n_rests > 2:
                break
        self.drop_bridge(x)
        return start, climb.height, x

    cdef bint choose_bridge(self, double[::1] x):
        """After an evaluation at `x`. Returns whether the coordinates, and so `x`, changed."""
        cdef idx share, k, old_share = self.bridge_share
        cdef double steepest = STEEP
        if old_share and self.steepness > STEEP / 2:
            return False
        self.drop_bridge(x)
        self.look_up(&x[0])
        for share in range(self.first_share, self.first_share + self.parts.shape[0] - 1):
            for k in range(self.table.n_classes):
                # Near 0 a class is steep in the log, but nothing depends on it.
                if fabs(self.jacobian[share, k]) > steepest and self.information[k] > 0.01:
                    steepest = fabs(self.jacobian[share, k])
                    self.bridge_share, self.bridge_class = share, k
        if self.bridge_share:
            x[self.bridge_share] = self.features[self.bridge_class] / BRIDGE_UNIT
        return old_share or self.bridge_share

    cdef void drop_bridge(self, double[::1] x) noexcept:
        if self.bridge_share:
            x[self.bridge_share] = asin(
                sqrt(self.elements[self.bridge_share] / self.span[self.bridge_share])
            )
        self.bridge_share = 0

    cdef int evaluate(self, Point *point) except -1 nogil:
        cdef idx i, f
        cdef double pull, turn
        point.height = self.look_up(point.x)
        for i in range(self.size):
            point.pulls[i] = 0
        for f in range(self.n_features):
            self.moves[f] = tanh(self.features[f] - self.centre[f])
        for f in range(self.n_features):
            pull = dot(self.n_features, &self.bends[f, 0], &self.moves[0])
            point.height += self.moves[f] * (self.tilt[f] + pull / 2)
            pull = self.slopes[f] + (self.tilt[f] + pull) * (1 - self.moves[f] ** 2)
            for i in range(self.size):
                point.pulls[i] += pull * self.jacobian[i, f] * self.speeds[i]
        for i in range(self.size):
            turn = 1 if i and i == self.bridge_share else sin(2 * point.x[i])
            self.speeds[i] *= turn
            point.gradient[i] = point.pulls[i] * turn
        if self.bridge_share:
            point.pulls[self.bridge_share] = 0
        self.factor_curvature(point)
        return 0

    cdef double look_up(self, const double *x) noexcept nogil:
        cdef double height, omega = 0
        self.set_elements(x)
        if self.bridge_share:
            omega = exp(BRIDGE_UNIT * x[self.bridge_share]) - self.offset
            if not self.set_bridge_share(omega):
                return -1e300
        self.set_features(omega)
        if self.bridge_share:
            self.cross_bridge()
        height = self.table.forward()
        self.table.backward()
        self.read_slopes()
        return height

    cdef bint set_bridge_share(self, double omega) noexcept nogil:
        """The share that puts the median at `omega`, if there is one."""
        cdef idx _, n_medians = self.medians.shape[0]
        cdef double *share = &self.elements[self.bridge_share]
        cdef double unused, before = 0, excess = 0, step = 1
        cdef double wanted = 1 - (self.table.n_classes - self.bridge_class - 0.5) / n_medians
        if not LOWEST < omega < HIGHEST:
            return False
        # The secant method: but for the background, the CDF is linear in the share.
        share[0] = 0
        for _ in range(4):
            self.set_parts()
            before, excess = excess, mixture_cdf(self.parts, omega, &unused) - wanted
            if _ and fabs(excess) < 1e-15 or excess == before:
                break
            step = step * excess / (before - excess) if _ else 1
            share[0] += step
        return 0 < share[0] < self.span[self.bridge_share]

    cdef void cross_bridge(self) noexcept nogil:
        """Turn the Jacobian into the one with the position held, not the share."""
        cdef idx i, f, share = self.bridge_share, k = self.bridge_class
        cdef double follows, slope = self.jacobian[share, k] or 1
        for i in range(self.size):
            if i != share:
                follows = self.jacobian[i, k] / slope
                for f in range(self.n_features):
                    self.jacobian[i, f] -= follows * self.jacobian[share, f]
        self.speeds[share], self.steepness = BRIDGE_UNIT / slope, fabs(slope)

    cdef void set_elements(self, const double *angles) noexcept nogil:
        """As engine.parameters.Space has them. `speeds` are their slopes in sin^2."""
        cdef double level, stretch
        cdef idx i
        for i in range(self.size):
            level = self.floor[i] + self.span[i] * sin(angles[i]) ** 2
            stretch = 1 / (1 - level / self.midpoints[i])
            self.elements[i], self.speeds[i] = level * stretch, self.span[i] * stretch * stretch

    cdef void set_parts(self) noexcept nogil:
        """Part i takes its share of all those up to it. `weight_slopes` is (share, part)."""
        cdef idx i, j, s, n_parts = self.parts.shape[0]
        cdef double share
        self.parts[0, 2] = 1
        for s in range(1, n_parts):
            share = self.elements[self.first_share + s - 1]
            for i in range(s):
                self.weight_slopes[s, i] = -self.parts[i, 2]
                self.parts[i, 2] *= 1 - share
                for j in range(1, s):
                    self.weight_slopes[j, i] *= 1 - share
            self.parts[s, 2], self.weight_slopes[s, s] = share, 1
        for i in range(n_parts):
            for j in range(2):
                if self.sources[i, j] >= 0:
                    self.parts[i, 3 + j] = self.elements[self.sources[i, j]]

    cdef void set_features(self, double bridge_omega) noexcept nogil:
        cdef idx n_classes = self.table.n_classes, n_medians = self.medians.shape[0]
        cdef idx i, j, k, first = n_classes - n_medians
        cdef double omega, rest = 1
        self.set_parts()
        fill_medians(self.parts, self.medians, self.median_slopes)
        self.jacobian[...] = 0
        if first:
            rest -= self.elements[self.zero_weight]
            self.features[0], self.features[n_classes] = log(self.offset), 1 - rest
            self.jacobian[self.zero_weight, n_classes:2 * n_classes] = -1.0 / n_medians
            self.jacobian[self.zero_weight, n_classes] = 1
        for k in range(n_medians):
            if self.bridge_share and first + k == self.bridge_class:
                self.medians[k] = bridge_omega  # free of the share's rounding error
            omega = self.medians[k] + self.offset
            self.features[first + k] = log(omega)
            self.features[n_classes + first + k] = rest / n_medians
            for i in range(self.parts.shape[0]):
                for j in range(1, self.parts.shape[0]):
                    self.jacobian[self.first_share + j - 1, first + k] += (
                        self.median_slopes[k, i, 0] * self.weight_slopes[j, i] / omega
                    )
                for j in range(2):
                    if self.sources[i, j] >= 0:
                        self.jacobian[self.sources[i, j], first + k] += (
                            self.median_slopes[k, i, 1 + j] / omega
                        )
        self.table.rates[0] = self.elements[0]
        self.features[2 * n_classes] = log(self.elements[0])
        self.jacobian[0, 2 * n_classes] = 1 / self.elements[0]
        for k in range(n_classes):
            self.table.positions[k, 0] = self.features[k]
            self.table.weights[k] = self.features[n_classes + k]

    cdef void read_slopes(self) noexcept nogil:
        """With a guess at the information in each feature, from the changes that tell of it."""
        cdef idx k, n_classes = self.table.n_classes
        cdef double changes, sites, n_sites = 0
        for k in range(n_classes):
            sites = self.table.weights[k] * self.table.weight_slopes[k]
            changes = 3 * self.changes * exp(self.features[k])
            self.slopes[k] = self.table.position_slopes[k, 0]
            self.information[k] = 0.3 * sites * changes / (1 + changes / 4)
            self.slopes[n_classes + k] = self.table.weight_slopes[k]
            self.information[n_classes + k] = 0.3 * self.table.weight_slopes[k]
            n_sites += sites
        self.slopes[2 * n_classes] = self.table.rate_slopes[0] * self.table.rates[0]
        self.information[2 * n_classes] = n_sites * self.changes / (1 + self.changes / 4)

    cdef void factor_curvature(self, Point *point) noexcept nogil:
        """Cholesky's factor of the Gauss-Newton matrix, which follows a ridge however narrow."""
        cdef idx i, j, f, n = self.size
        cdef double *lower = point.curves
        cdef double total, ridge
        for i in range(n):
            for j in range(i + 1):
                total = 0
                for f in range(self.n_features):
                    total += self.jacobian[i, f] * self.jacobian[j, f] * self.information[f]
                total *= self.speeds[i] * self.speeds[j]
                ridge = RIDGE + 1e-13 * total + fabs(2 * point.pulls[i] * cos(2 * point.x[i]))
                total -= dot(j, lower + i * n, lower + j * n)
                lower[i * n + j] = (
                    total / lower[j * n + j] if j < i else sqrt(max(total, 0) + ridge)
                )

    cdef void solve(self, const Point *point, double *vector) noexcept nogil:
        cdef idx i, j, n = self.size
        cdef const double *lower = point.curves
        for i in range(n):
            vector[i] = (vector[i] - dot(i, lower + i * n, vector)) / lower[i * n + i]
        for i in reversed(range(n)):
            vector[i] /= lower[i * n + i]
            for j in range(i):
                vector[j] -= lower[i * n + j] * vector[i]
