"""Interpolation between tabulated rates."""

import numpy as np

OFFSET = 1e-6  # a rate is interpolated in log(rate + OFFSET)


class LogSpline:
    """A natural cubic spline in the logarithm of a rate. Above its last knot it is flat."""

    def __init__(self, rates: list[float]) -> None:
        self.rates = np.array(rates) + OFFSET  # where to tabulate
        self.knots = np.log(self.rates)
        widths, values = np.diff(self.knots)[:, None], np.eye(len(rates))
        slopes = np.diff(values, axis=0) / widths
        system, jumps = values.copy(), np.zeros(values.shape)
        system[1:-1] = (
            widths[:-1] * values[:-2]
            + 2 * (widths[:-1] + widths[1:]) * values[1:-1]
            + widths[1:] * values[2:]
        )
        jumps[1:-1] = 3 * np.diff(slopes, axis=0)
        # Row k weighs the knots' values into half the second derivative at knot k.
        self.bends = bends = np.linalg.solve(system, jumps)
        linear = slopes - widths * (2 * bends[:-1] + bends[1:]) / 3
        cubic = np.diff(bends, axis=0) / (3 * widths)
        self._pieces = np.stack([values[:-1], linear, bends[:-1], cubic])  # (power, interval, knot)

    def positions(self, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Among the knots, and their slopes in the rates."""
        shifted, highest = rates + OFFSET, float(self.rates[-1])
        capped = np.minimum(shifted, highest)
        return np.log(capped), (shifted <= highest) / shifted

    def weights(self, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each knot's weight in the value at each rate, and in its slope: (..., n_knots)."""
        position, stretch = self.positions(rates)
        interval = self.knots[1:-1].searchsorted(position)
        x = (position - self.knots[interval])[..., None]
        c0, c1, c2, c3 = self._pieces[:, interval]
        slopes = (c1 + x * (2 * c2 + 3 * x * c3)) * stretch[..., None]
        return c0 + x * (c1 + x * (c2 + x * c3)), slopes
