"""A look for better optima than the one found, above all for a class that could be revived.

A class of weight 0 has no gradient in its omega, so a climb cannot tell that it would be useful
at another omega. Trying it along a line of omegas can.
"""

import numpy as np

from ..engine.likelihood import mix
from ..engine.optimiser import Summit
from ..engine.parameters import Space, Values
from ..engine.workspace import SINGLE
from .gene import Objective

_LEAST_GAIN = 1e-4
_MOST_STARTS = 2
_LONGEST_SWITCHING_LEAP = 200.0  # in lnL


def leaps(objective: Objective, summit: Summit) -> list[Values]:
    """The model's own suggestions, at the summit's synonymous times."""
    model, space, anchor = objective.model, objective.space, objective.anchor(summit.values)
    places = (model.named(own) for own in model.leaps(*model.own(model.tidy(summit.values))))
    starts = [
        space.bounded(objective.unanchored(space.bounded(summit.values | place), anchor))
        for place in places
    ]
    if not model.has_switching:
        return starts
    # These climbs are dear, and data that tell the classes so far apart do not confuse them.
    lowest = summit.log_likelihood - _LONGEST_SWITCHING_LEAP
    return [start for start in starts if objective.evaluate(start, SINGLE)[0] > lowest]


def promising_probes(objective: Objective, summit: Summit) -> list[Values]:
    """The peaks of lnL along the model's line of probes that rise above the summit."""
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
    gains = (by_pattern[1:] - by_pattern[0]) @ objective.gene.patterns.counts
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
