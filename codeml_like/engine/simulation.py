"""Drawing sites from a process."""

import numpy as np

from ..data.tree import Tree
from . import _simulation
from .process import Classes, Process


def evolve(
    tree: Tree, classes: Classes, site_classes: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The observable states of the tips, (n_tips, n_sites), for sites in the given classes."""
    space = classes.space
    order = np.argsort(space.sources, kind="stable")
    roots = np.broadcast_to(classes.roots, (len(classes.matrices), space.n_states))
    states = _simulation.evolve(
        np.ascontiguousarray(tree.parents, dtype=np.intp),
        np.ascontiguousarray(tree.children, dtype=np.intp),
        np.searchsorted(space.sources[order], np.arange(space.n_states + 1)),
        space.targets[order],
        classes.rates.take(order, axis=1),
        classes.matrices.astype(np.intp, copy=False),
        classes.clocks.astype(np.intp, copy=False),
        np.ascontiguousarray(classes.times, dtype=float),
        np.ones(1) if classes.blend is None else classes.blend.cumsum(),
        np.ascontiguousarray(roots.cumsum(axis=1)),
        np.ascontiguousarray(site_classes, dtype=np.intp),
        random.bit_generator,
    )
    return space.shown.astype(np.uint8)[states[: tree.n_tips]]


def simulate(
    tree: Tree, process: Process, n_sites: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The tips' states, and the class that each site was drawn from."""
    weights = process.weights / process.weights.sum()
    site_classes = random.choice(len(weights), n_sites, p=weights)
    states = np.empty((tree.n_tips, n_sites), dtype=np.uint8)
    first = 0
    for group in process.groups:
        end = first + len(group.matrices)
        sites = np.flatnonzero((first <= site_classes) & (site_classes < end))
        states[:, sites] = evolve(tree, group, site_classes[sites] - first, random)
        first = end
    return states, site_classes
