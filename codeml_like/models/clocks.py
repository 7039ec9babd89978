"""Branch lengths as functions of parameters: free, fixed, in proportion, or under a clock."""

import numpy as np

from ..data.tree import Tree
from ..engine.autodiff import Number, derive, join, plain
from ..engine.parameters import LENGTHS, Parameter, Values

# codeml stops at 4e-6 or at about 1e-8, by its `method`. The lower floor is never the worse fit.
MIN_LENGTH, MAX_LENGTH = 1e-8, 50.0


class Timing:
    """Every length is a parameter. Subclasses hold LENGTHS at a rough guess, which only tells the
    optimiser how much each branch has to say.
    """

    def __init__(self, lengths: Parameter, rough: np.ndarray) -> None:
        self.parameters: tuple[Parameter, ...] = (lengths,)
        self.rough = rough

    @property
    def is_derived(self) -> bool:
        return len(self.parameters) > 1

    def lengths(self, values: Values) -> Number:
        return values[LENGTHS]

    def nearest(self, lengths: np.ndarray) -> Values:
        return {LENGTHS: lengths}

    def ages(self, values: Values) -> np.ndarray | None:
        """Of all nodes, under a clock."""
        return None

    def printed(self, free: np.ndarray, values: Values) -> np.ndarray:
        """The free elements of `parameters`, as PAML prints them."""
        return free

    def unprinted(self, numbers: np.ndarray) -> np.ndarray:
        """The reverse of `printed`."""
        return numbers


def choose_timing(tree: Tree, kind: str, rough: np.ndarray) -> Timing:
    """`kind` is "fix", "scale", "clock" or "local clock"; any other leaves the lengths free."""
    lengths = Parameter(LENGTHS, MIN_LENGTH, MAX_LENGTH, tree.n_branches)
    if kind == "scale":
        return Scaled(lengths.fixed_at(rough), np.asarray(tree.lengths))
    if kind.endswith("clock"):
        return Clock(lengths.fixed_at(rough), tree, tree.labels * (kind == "local clock"))
    return Timing(lengths.fixed_at(tree.lengths) if kind == "fix" else lengths, rough)


def _scale(name: str, guess: float) -> Parameter:
    return Parameter(name, 1e-9 * guess, 1e4 * guess, midpoint=guess)


class Scaled(Timing):
    """The tree's lengths, times one factor."""

    def __init__(self, rough: Parameter, given: np.ndarray) -> None:
        super().__init__(rough, rough.lower)
        self._given = given
        self.parameters = (rough, _scale("length_factor", self._factor(rough.lower)))

    def lengths(self, values: Values) -> Number:
        return values["length_factor"] * self._given

    def nearest(self, lengths: np.ndarray) -> Values:
        return {LENGTHS: lengths, "length_factor": self._factor(lengths)}

    def _factor(self, lengths: np.ndarray) -> float:
        return float(lengths.sum() / (self._given.sum() + 1e-30))


class Clock(Timing):
    """Tips have age 0, and a branch's length is its span of time times the rate of its type.

    An inner node lies a share of the way from the oldest dated node below it to its parent.
    Without dated nodes, ages are in substitutions per site on branches of type 0.
    """

    def __init__(self, rough: Parameter, tree: Tree, types: np.ndarray) -> None:
        super().__init__(rough, rough.lower)
        self._tree, self._types = tree, types
        n_tips, n_inner = tree.n_tips, tree.n_branches + 1 - tree.n_tips
        dates = np.full(n_inner, np.nan) if tree.ages is None else tree.ages
        self._is_dated = ~np.isnan(dates)
        self._above = np.zeros(n_inner, dtype=np.intp)
        self._floors = np.nan_to_num(dates)
        inner = tree.children >= n_tips
        self._above[tree.children[inner] - n_tips] = tree.parents[inner] - n_tips
        for node in range(n_inner - 1, 0, -1):
            parent = self._above[node]
            self._floors[parent] = max(self._floors[parent], self._floors[node])

        guess = self.nearest(rough.lower)
        root = _scale("root_age", guess["root_age"])
        # The root has an element too, so that a node's number is its place.
        is_free = ~self._is_dated & (np.arange(n_inner) > 0)
        informants = np.where(inner, tree.children, tree.parents) - n_tips
        shares = Parameter("age_shares", 0.0, 1.0 * is_free, n_inner, informed_by=informants)
        self.parameters = (rough, root.fixed_at(0.0) if self._is_dated[0] else root, shares)
        if self._is_dated.any():
            self.parameters += (_scale("clock_rate", guess["clock_rate"]),)
        if types.any():
            n_rates, informants = int(types.max()), np.maximum(types - 1, 0)
            self.parameters += (
                Parameter("relative_rates", 1e-5, 999.0, n_rates, 1.0, informed_by=informants),
            )

    def lengths(self, values: Values) -> Number:
        tree = self._tree
        ages = join(np.zeros(tree.n_tips), self._inner_ages(values))
        spans = ages[tree.parents] - ages[tree.children]
        if self._is_dated.any():
            spans = spans * values["clock_rate"]
        if self._types.any():
            spans = spans * join(1.0, values["relative_rates"])[self._types]
        # A span of 0 keeps its slope, but cannot rule the data out.
        return spans + np.maximum(MIN_LENGTH - plain(spans), 0)

    def nearest(self, lengths: np.ndarray) -> Values:
        """A node's depth is the mean length of the paths from it to its tips."""
        tree = self._tree
        counts = tree.sum_below(np.ones(tree.n_tips))
        totals = np.zeros(tree.n_branches + 1)
        for branch in reversed(range(tree.n_branches)):
            below = totals[tree.children[branch]] + counts[branch] * (lengths[branch] + 1e-6)
            totals[tree.parents[branch]] += below
        depths = totals[tree.n_tips :] / np.bincount(tree.parents - tree.n_tips, counts)
        dated = self._is_dated
        rate = depths[dated].sum() / self._floors[dated].sum() if dated.any() else 1.0
        guessed = np.maximum(depths / rate, 1.1 * self._floors)
        ages = np.where(dated, self._floors, guessed)
        return {
            LENGTHS: lengths,
            "root_age": max(ages[0] - self._floors[0], 0.05 * ages[0]),
            "age_shares": np.clip(self._shares(ages), 0.02, 0.95),
            "clock_rate": rate,
            "relative_rates": np.ones(self._types.max()),
        }

    def ages(self, values: Values) -> np.ndarray:
        return np.concatenate([np.zeros(self._tree.n_tips), self._inner_ages(values)])

    def printed(self, free: np.ndarray, values: Values) -> np.ndarray:
        ages = self._inner_ages(values)[~self._is_dated]
        rates = free[len(ages) :].copy()
        if self._is_dated.any():
            rates[1:] *= rates[0]
        return np.concatenate([ages, rates])

    def unprinted(self, numbers: np.ndarray) -> np.ndarray:
        ages, is_free = self._floors.copy(), ~self._is_dated
        ages[is_free], rates = np.split(numbers.copy(), [is_free.sum()])
        if self._is_dated.any():
            rates[1:] /= rates[0] or 1
        own = np.append(ages[0] - self._floors[0], self._shares(ages)[1:])
        return np.concatenate([own[is_free], rates])

    def _shares(self, ages: np.ndarray) -> np.ndarray:
        return (ages - self._floors) / np.maximum(ages[self._above] - self._floors, 1e-300)

    def _inner_ages(self, values: Values) -> Number:
        root, shares = values["root_age"], values["age_shares"]
        own, above, floors = plain(shares).tolist(), self._above.tolist(), self._floors.tolist()
        ages = [floors[0] + float(plain(root))]
        for node in range(1, len(own)):
            ages.append(floors[node] + own[node] * (ages[above[node]] - floors[node]))

        def carried_up(adjoint: np.ndarray) -> np.ndarray:
            totals = adjoint.tolist()
            for node in range(len(own) - 1, 0, -1):
                totals[above[node]] += own[node] * totals[node]
            return np.array(totals)

        result = np.array(ages)
        return derive(
            result,
            (root, lambda adjoint: carried_up(adjoint)[0]),
            (shares, lambda adjoint: carried_up(adjoint) * (result[above] - self._floors)),
        )
