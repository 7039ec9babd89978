"""A look for better optima than the one found, above all for a class that could be revived.

A class of weight 0 has no gradient in its omega, so a climb cannot tell that it would be useful
at another omega. Trying it along a line of omegas can.
"""

from collections.abc import Iterator

import numpy as np

from ..engine.likelihood import mix
from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Space, Values
from ..engine.workspace import SINGLE
from .gene import Objective

_LEAST_GAIN = 1e-4
_MOST_CREDIT = 0.2
_MOST_STARTS = 2
_SMALL_GENE = 5000  # sequences times patterns
_MARGIN = 0.1  # in radians; a climb is slow to leave a bound
_LONGEST_LEAP = 200.0  # in lnL
_SATURATED, _UNBOUNDED = 2.0, 10.0  # substitutions per codon on the longest branch


def leaps(objective: Objective, summit: Summit) -> list[Values]:
    """Starts that are lower than the summit, but often lead to a higher one."""
    starts = map(objective.space.bounded, _leaps(objective, summit.values))
    # Data that tell two places so far apart do not confuse them, and climbs on such data are dear.
    lowest = summit.log_likelihood - _LONGEST_LEAP
    return [start for start in starts if objective.evaluate(start, SINGLE)[0] > lowest]


def _leaps(objective: Objective, values: Values) -> Iterator[Values]:
    model, anchor = objective.model, objective.anchor(values)
    anchored = objective.anchored(values, anchor)
    for own in model.leaps(*model.own(model.tidy(values))):
        yield objective.unanchored(objective.space.bounded(anchored | model.named(own)), anchor)
    # Once synonymous changes saturate, a longer tree with lower ratios fits about as well.
    if anchor is not None and values[LENGTHS].max() > _SATURATED:
        lengths = values[LENGTHS]
        is_unbounded = lengths.max() > _UNBOUNDED
        yield values | {LENGTHS: np.minimum(lengths, _SATURATED) if is_unbounded else 4 * lengths}


def scattered_starts(objective: Objective, base: Values) -> list[Values]:
    """Spread evenly over the angles of the model's own parameters. A large gene gets fewer."""
    model, gene = objective.model, objective.gene
    share = min(_SMALL_GENE / (gene.tree.n_tips * gene.patterns.n_patterns), 1)
    space, count = Space(model.parameters), int(share * model.n_scattered_starts)
    # A Latin hypercube, the same in every run.
    levels = np.tile((np.arange(count) + 0.5) / count, (space.n_free, 1))
    points = np.random.default_rng(0).permuted(levels, axis=1).T
    angles = _MARGIN + (np.pi / 2 - 2 * _MARGIN) * points
    return [base | space.values(space.at(shares)) for shares in np.sin(angles) ** 2]


def promising_probes(objective: Objective, summit: Summit) -> list[Values]:
    """The peaks of lnL along the model's line of probes that rise above the summit, or nearly."""
    model = objective.model
    own_space = Space(model.parameters)
    steps = [
        [own_space.bounded(model.named(own)) for own in step]
        for step in model.probes(*model.own(summit.values))
    ]
    if not steps:
        return []
    # Each distinct class is pruned once, at the summit's synonymous times.
    rows: dict[tuple[float, ...], int] = {}
    mixtures = []
    for probe in (summit.values, *(probe for step in steps for probe in step)):
        weights, omegas, speeds = model.site_classes(*model.own(probe))
        table = omegas[model.layout]
        if model.has_speeds:
            table = np.column_stack([table, speeds[model.layout[:, 0]]])
        keys = map(tuple, table.tolist())
        mixtures.append((weights, [rows.setdefault(key, len(rows)) for key in keys]))
    table = np.array(list(rows))
    omegas, speeds = (table[:, :-1], table[:, -1]) if model.has_speeds else (table, None)
    by_class = objective.at_other_omegas(summit.values, omegas, SINGLE, speeds)
    by_pattern = np.array([mix(weights, by_class[members])[0] for weights, members in mixtures])
    changes, counts = by_pattern[1:] - by_pattern[0], objective.counts
    # On the summit's own hill, a point is lower by half its summed squares. One that is lower by
    # much less lies on another hill, and may gain once the other parameters follow.
    gains = changes @ counts + np.minimum(changes**2 @ counts / 4, _MOST_CREDIT)
    gains = gains.reshape(len(steps), -1)

    profile = gains.max(axis=1)
    around = np.concatenate([[-np.inf], profile, [-np.inf]])
    is_peak = (profile > around[:-2]) & (profile >= around[2:]) & (profile > _LEAST_GAIN)
    peaks = sorted(np.flatnonzero(is_peak), key=lambda step: -profile[step])[:_MOST_STARTS]
    anchor = objective.anchor(summit.values)
    return [
        objective.unanchored({**summit.values, **steps[step][gains[step].argmax()]}, anchor)
        for step in peaks
    ]
