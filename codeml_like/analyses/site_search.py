"""The search for the best optimum of a model whose sites share a rate matrix."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..engine.curvature import Coupling, Curvature
from ..engine.optimiser import Climb, Summit
from ..engine.parameters import Values
from ..engine.workspace import SINGLE
from ..models.chains import EQUAL_RATES
from .ascents import Optimum
from .ends import AGREEMENT, NEAR_TOP, height
from .histories import try_other_histories
from .site_objective import PARTITION_RATES, SiteObjective
from .site_results import SiteFit

_MOST_COUPLED = 40  # each costs a likelihood whenever the curvature is measured


def begin_climb(objective: SiteObjective, start: Values) -> Climb:
    space, coupled = objective.space, list(objective.untimed)
    if objective.timing.is_derived and space.n_free <= _MOST_COUPLED:
        coupled = list(space.parameters[1:])
    if sum(p.n_elements for p in coupled) > _MOST_COUPLED:
        coupled = [p for p in coupled if p.name.startswith(("shape", "p_invariant"))]
    one_type = np.zeros(objective.tree.n_branches, dtype=np.intp)
    coupling = Coupling(coupled, one_type, partial(objective.evaluate, precision=SINGLE))
    curvature = Curvature(space, objective.data.counts, coupling if coupled else None)
    return Climb(objective.evaluate, space, curvature, space.bounded(start))


def best_optimum(objective: SiteObjective, starts: Sequence[Values]) -> Optimum:
    """Climb from all starts to near their tops, and finish those that may be best."""
    climbs: list[Climb] = []
    paused: list[Summit] = []

    def near_top(start: Values) -> Summit:
        climbs.append(begin_climb(objective, start))
        paused.append(climbs[-1].run(pause=lambda _, headroom: headroom < NEAR_TOP))
        return paused[-1]

    try_other_histories(objective, max(map(near_top, starts), key=height), near_top)
    top = max(map(height, paused))
    ends: list[Summit] = [
        climb.run() if height(summit) > top - 100 * NEAR_TOP else summit
        for climb, summit in zip(climbs, paused, strict=True)
    ]
    best = max(ends, key=height)
    return Optimum(best, len(ends), sum(height(end) > height(best) - AGREEMENT for end in ends))


def default_starts(objective: SiteObjective) -> list[Values]:
    model = objective.model
    n_changes = objective.rough_lengths.sum() * objective.data.alignment.n_sites
    others = zip(*(chain.other_starts(n_changes) for chain in objective.chains), strict=True)
    by_matrices = [tuple(_counted_matrices(objective)), *others]
    lengths = objective.rough_lengths * (1.3 if model.n_classes > 1 else 1)
    rate_starts = [{"shape": 0.6, "p_invariant": _constant_share(objective) / 2}]
    if model.n_gamma and model.has_invariant:
        # Either kind of variation can stand in for the other, each with an optimum of its own.
        rate_starts = [
            {"shape": 0.3, "p_invariant": 0.02},
            {"shape": 3.0, "p_invariant": 0.9 * _constant_share(objective)},
        ]
    return [
        {
            **objective.timing.nearest(own_lengths),
            PARTITION_RATES: objective.rough_rates[1:],
            **objective.joined_values([matrix | rates for matrix in matrices]),
        }
        for own_lengths in starting_lengths(objective, lengths)
        for rates in rate_starts
        for matrices in by_matrices
    ]


def starting_lengths(objective: SiteObjective, rough: np.ndarray) -> list[np.ndarray]:
    """`rough`, and then the tree's own if they are to be a start."""
    given = objective.tree.lengths
    if objective.data.options.timing != "start" or given is None:
        return [rough]
    return [rough, np.where(given > 0, given, rough)]


def start_from(objective: SiteObjective, fit: SiteFit) -> Values:
    """The values nearest to a fit of another model, on the same tree and with the same timing."""
    is_alike = fit.model.amino_acids and fit.model.family == objective.model.family
    own = [
        EQUAL_RATES
        | part.values
        | ({} if is_alike else chain.nearest(part.matrix, part.frequencies))
        for chain, part in zip(objective.chains, fit.partitions, strict=True)
    ]
    return objective.space.bounded(fit.values | objective.joined_values(own))


def _constant_share(objective: SiteObjective) -> float:
    is_constant = [(p.codes == p.codes[0]).all(axis=0) for _, p in objective.data.parts]
    counts = objective.data.counts
    return float(counts @ np.concatenate(is_constant) / counts.sum())


def _counted_matrices(objective: SiteObjective) -> Iterator[Values]:
    """For each partition, from the differences between tips that are neighbours in the tree."""
    tree, data = objective.tree, objective.data
    tips = tree.children[tree.children < tree.n_tips][:50]
    is_plain = data.alignment.compatible.sum(axis=1, keepdims=True) == 1
    states = data.alignment.compatible * is_plain * 1.0
    for chain, part, frequencies in zip(
        objective.chains, data.parts, data.frequencies.by_partition, strict=True
    ):
        codes = part.patterns.codes[tips].astype(np.intp)
        pairs = (codes[:-1] * len(states) + codes[1:]).ravel()
        counts = np.bincount(pairs, np.tile(part.patterns.counts, len(tips) - 1), len(states) ** 2)
        joint = states.T @ counts.reshape(len(states), -1) @ states
        frequencies = 0.99 * frequencies + 0.01 / len(frequencies)
        joint = joint + joint.T + 16 * np.outer(frequencies, frequencies)
        yield chain.nearest(joint / frequencies[:, None], frequencies)
