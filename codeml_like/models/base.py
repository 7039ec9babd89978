"""What a model of variation in omega declares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Number
from ..engine.parameters import Parameter, Values

MAX_OMEGA = 999.0

# The processes that a test can be for.
MULTIPLE_HITS = "double and triple changes"
POSITIVE_SELECTION = "positive selection"
LINEAGE_VARIATION = "variation among lineages"
HETEROTACHY = "switches of omega over time"
SITE_VARIATION = "variation among sites"
SYNONYMOUS_VARIATION = "variation of synonymous rates"
RATE_VARIATION = "variation of rates among sites"
SUBSTITUTION_PATTERN = "a richer pattern of substitution"
INTENSITY_CHANGE = "a change in the intensity of selection"

# Where to look for a better optimum: the ratios and weights that a class is tried at.
PROBE_OMEGAS = (1.0, 1.7, 3.0, 6.0, 15.0, 60.0, MAX_OMEGA)
PROBE_ANY_OMEGAS = (1e-6, 0.03, 0.15, 0.5, *PROBE_OMEGAS)
PROBE_WEIGHTS = (0.001, 0.005, 0.02, 0.07, 0.2, 0.5, 0.9)


def ratio(name: str, lower: float, upper: float = MAX_OMEGA, **more: Any) -> Parameter:
    # At about 0.4, half of all substitutions are nonsynonymous.
    return Parameter(name, lower, upper, midpoint=0.4 if lower < 1 else 4.0, **more)


class SiteClasses(NamedTuple):
    weights: Number  # (n_classes,)
    omegas: Number  # the ratios that the model's `layout` points to
    speeds: Number = None  # with each omega, a synonymous rate; only their ratios matter

    def means(self, layout: np.ndarray) -> tuple[Number, Number]:
        """For each type of branch, the mean synonymous rate and the ratio of the two means."""
        if self.speeds is None:
            return 1.0, self.weights @ self.omegas[layout]
        speed = self.weights @ self.speeds[layout]
        return speed, self.weights @ (self.speeds * self.omegas)[layout] / speed


class Switching(NamedTuple):
    shares: Number  # (2,), of the time that a switching site spends in each regime
    rate: Number  # switches per unit of branch length


class Stone(NamedTuple):
    """A simpler model whose optima lead to starts."""

    model: CodonModel
    starts: Callable[[Values], Iterable[Values]]
    exact: bool = False  # whether it must be fitted in full, and not only screened
    n_places: int = 1  # how many of its best optima are used


class Null(NamedTuple):
    """A special case of a model, and the test against it."""

    model: CodonModel
    embed: Callable[[Values], Values]  # its values as values of the larger model
    processes: tuple[str, ...] = (SITE_VARIATION,)  # what the larger model adds
    is_standard: bool = True  # tested whenever both are fitted
    is_asymptotic: bool = False  # whether the test's distribution is exact in the limit
    on_boundary: bool = False  # the limit is an equal mixture of chi2(df - 1) and chi2(df)
    decide_on_chi2: bool = False  # by convention the more cautious chi2(df) decides even so


class Grid(NamedTuple):
    """The prior of Bayes empirical Bayes: every weighting with every choice of omegas."""

    weight_axes: dict[str, np.ndarray]
    weights: np.ndarray  # (n_weightings, n_classes), the first axis changing slowest
    omega_axes: dict[str, np.ndarray]
    # From one array per omega axis, each class's omega on each type of branch.
    omegas: Callable[..., Sequence[Sequence[Any]]]
    held: tuple[str, ...] = ()  # parameters whose estimates `omegas` takes after the axes
    n_clades: int = 0  # how many of the last axes are those of `clade_omegas`


class CodonModel:
    """Sites fall into classes, and each class has an omega for each type of branch."""

    name: str
    family: str  # the name without class counts, and the same for a model and its fixed forms
    same_as: str | None = None  # the model's first name, if it has several
    citation: str
    parameters: tuple[Parameter, ...]
    layout: np.ndarray  # (n_classes, n_branch_types), indices into SiteClasses.omegas
    # The classes whose sites count as selected; None for those with omega above 1.
    selected_classes: tuple[int, ...] | None = None
    has_multiple_hits = False
    has_switching = False  # the last two classes are regimes, which a site moves between
    has_speeds = False  # the classes differ in their synonymous rates
    has_branch_omegas = False  # every branch is a type of its own
    has_rugged_map = False  # from its parameters to its classes; see models/mixtures.py
    is_blended = False  # a site draws its class afresh on every branch
    n_scattered_starts = 0  # for a surface with more optima than chosen starts can foresee

    def site_classes(self, *values: Number) -> SiteClasses:
        """From the values of `parameters`, in order. They may be traced."""
        raise NotImplementedError

    def starts(self, omega: float) -> Iterator[Sequence[Any]]:
        """Values of `parameters` to climb from, given M0's omega."""
        yield from ()

    def probes(self, *values: Number) -> Iterator[list[Sequence[Any]]]:
        """Lines of nearby values that may lead to a higher optimum, a list per step on the line."""
        yield from ()

    def leaps(self, *values: Number) -> Iterator[Sequence[Any]]:
        """Values to climb from once these are the best, although they start lower."""
        yield from ()

    def nulls(self) -> Iterator[Null]:
        yield from ()

    def stepping_stones(self) -> Iterator[Stone]:
        """For a model whose starts cannot be ranked on M0's rate matrix and branch lengths."""
        yield from ()

    def switching(self, *values: Number) -> Switching:
        """Needed if `has_switching`."""
        raise NotImplementedError

    def with_switching(self, classes: SiteClasses, switching: Switching) -> Values:
        """The values that give these. Needed if `has_switching`."""
        raise NotImplementedError

    def grid(self) -> Grid | None:
        return None

    def tidy(self, values: Values) -> Values:
        """The conventional one of several equivalent sets of values."""
        return values

    def branch_types(self, tree: Tree) -> np.ndarray:
        return tree.labels if self.layout.shape[1] > 1 else np.zeros(tree.n_branches, np.intp)

    @property
    def n_classes(self) -> int:
        return len(self.layout)

    @property
    def has_site_classes(self) -> bool:
        """Whether omega varies among sites."""
        return self.n_classes > 1 and self.family != "M0"

    @property
    def identity(self) -> tuple[str, int, int]:
        """What tells this model from another on the same tree."""
        n_fixed = sum(int(np.sum(np.equal(p.lower, p.upper))) for p in self.parameters)
        return self.same_as or self.name, self.n_classes, n_fixed

    def own(self, values: Values) -> list[Number]:
        return [values[p.name] for p in self.parameters]

    def named(self, own: Sequence[Any]) -> Values:
        return {p.name: np.asarray(v, float) for p, v in zip(self.parameters, own, strict=True)}

    def fix_last_omega(self, omega: float | None) -> None:
        """Apply codeml's `fix_omega`, which holds the last ratio of a model at a value."""
        if omega is not None:
            self.parameters = (*self.parameters[:-1], self.parameters[-1].with_last_fixed(omega))


def with_last_weight(weights: np.ndarray, last: float) -> np.ndarray:
    """The same proportions among the other classes, and `last` for the last."""
    return np.append(weights[:-1] * (1 - last) / weights[:-1].sum(), last)


def midpoints(low: float, high: float) -> np.ndarray:
    """An axis of the grid of Yang, Wong & Nielsen (2005)."""
    return low + (np.arange(10) + 0.5) * (high - low) / 10


def triangle() -> np.ndarray:
    """The centres of 100 equal triangles that tile the proportions of three classes."""
    cell = np.arange(100)
    row = np.sqrt(cell).astype(int)
    place = cell - row**2
    p0 = (1 + 3 * (place // 2) + place % 2) / 30
    p1 = (1 + 3 * (9 - row) + place % 2) / 30
    return np.stack([p0, p1, 1 - p0 - p1], axis=1)
