"""What each pattern says about its class, about each inner node's state, and about each branch."""

from collections.abc import Iterator
from functools import cached_property, reduce

import numpy as np

from ..data.tree import Tree
from .likelihood import mix
from .patterns import Patterns
from .process import Classes, Process
from .transitions import transition_matrices, transition_slopes
from .workspace import Workspace

_BLOCK_DOUBLES = 12 << 20
_FEWEST_PATTERNS, _MOST_PATTERNS = 64, 1024  # in a block
# With more children, a state could underflow on the first ones and be wanted by the later ones.
_MOST_MULTIPLIED = 4
_TINY = 1e-300


def count_inner(tree: Tree) -> int:
    return tree.n_branches + 1 - tree.n_tips


class _Group:
    """Passes over the tree for classes on one state space, with arrays (class, state, pattern)."""

    def __init__(
        self, patterns: Patterns, tree: Tree, classes: Classes, workspace: Workspace
    ) -> None:
        self._tree, self._classes, self._workspace = tree, classes, workspace
        shown = classes.space.shown
        self.shape = (len(classes.matrices), len(shown))
        self.shows = 1.0 * (np.arange(patterns.compatible.shape[1])[:, None] == shown)
        self._tips = np.ascontiguousarray(patterns.compatible.T[shown], dtype=float)
        self._roots = np.broadcast_to(classes.roots, self.shape)[:, :, None]
        self._matrices = transition_matrices(classes, workspace)
        self._branches: list[list[tuple[int, int]]] = [[] for _ in range(count_inner(tree))]
        for branch, parent in enumerate(tree.parents.tolist()):
            self._branches[parent - tree.n_tips].append((branch, int(tree.children[branch])))
        self._memory = np.empty(0)

    def ascend(self, codes: np.ndarray) -> np.ndarray:
        """The log-likelihoods, (n_classes, n_patterns)."""
        self._lay_out(codes)
        root, logs = self._tree.root, np.zeros((self.shape[0], codes.shape[1]))
        for node, branches in reversed(list(enumerate(self._branches, root))):
            partial, messages = self._partials[node - root], map(self._message, branches)
            if len(branches) > _MOST_MULTIPLIED:
                with np.errstate(divide="ignore"):
                    summed = reduce(np.add, map(np.log, messages))
                top = np.maximum(summed.max(axis=1), -1e300)
                product, logs = np.exp(summed - top[:, None]), logs + top
            else:
                product = reduce(np.multiply, messages)
            if node == root:
                product = product * self._roots
            total = np.maximum(product.sum(axis=1), _TINY)
            logs += np.log(total)
            np.multiply(product, (1 / total)[:, None], out=partial)
        return np.where(self._partials[0].any(axis=1), logs, -np.inf)

    def descend(self, shares: np.ndarray, scores: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """After `ascend`, and from the classes' posteriors: those of class and state, by node.

        Adds the slope of each pattern's lnL in the log of each branch's time to `scores`.
        """
        root = self._tree.root
        self._partials[0] *= shares[:, None]
        for posterior, branches in zip(self._partials, self._branches, strict=True):
            for branch, child in branches:
                if child < root and scores is None:
                    continue
                below, matrices = self._below(child), self._matrices[branch]
                message = self._messages[child - root] if child > root else matrices @ below
                # Where the message is 0, so is the posterior.
                outside = posterior / (message + _TINY)
                if scores is not None:
                    slope = self._slope(branch, below, message)
                    scores[branch] += np.einsum("ksp,ksp->p", outside, slope)
                if child > root:
                    below *= matrices.swapaxes(1, 2) @ outside
            yield posterior

    def _slope(self, branch: int, below: np.ndarray, message: np.ndarray) -> np.ndarray:
        """Of a message, in the log of its branch's time. A blend has no one Q to give it."""
        classes = self._classes
        if classes.blend is not None:
            return np.matmul(self._blend_slopes[branch], below)
        generators = self._generators[classes.matrices[:, branch]]
        generators *= classes.times[classes.clocks[:, branch], None, None]
        return np.matmul(generators, message)

    @cached_property
    def _generators(self) -> np.ndarray:
        space, rates = self._classes.space, self._classes.rates
        generators = np.zeros((len(rates), space.n_states, space.n_states))
        generators[:, space.sources, space.targets] = rates
        states = np.arange(space.n_states)
        generators[:, states, states] -= generators.sum(axis=2)
        return generators

    @cached_property
    def _blend_slopes(self) -> np.ndarray:
        return transition_slopes(self._classes, self._workspace)

    def _below(self, node: int) -> np.ndarray:
        if node < self._tree.n_tips:
            return self._tips.take(self._codes[node], axis=1)
        return self._partials[node - self._tree.root]

    def _message(self, step: tuple[int, int]) -> np.ndarray:
        """An inner node's is kept for the way down."""
        branch, child = step
        kept = self._messages[child - self._tree.root] if child > self._tree.root else None
        return np.matmul(self._matrices[branch], self._below(child), out=kept)

    def _lay_out(self, codes: np.ndarray) -> None:
        """Blocks share their memory, since fresh pages cost more than the arithmetic on them."""
        shape = (2, len(self._branches), *self.shape, codes.shape[1])
        size = np.prod(shape)
        if len(self._memory) < size:
            self._memory = np.empty(size)
        # On the way down, a node's partial likelihoods turn into its posteriors.
        self._partials, self._messages = self._memory[:size].reshape(shape)
        self._codes = codes


class Marginals:
    """Works on one block of patterns at a time: `ascend`, then `states` or `length_scores`."""

    def __init__(
        self, patterns: Patterns, tree: Tree, process: Process, workspace: Workspace
    ) -> None:
        self._codes, self._tree, self._weights = patterns.codes, tree, process.weights
        self._groups = [_Group(patterns, tree, classes, workspace) for classes in process.groups]
        self._group_ends = np.cumsum([group.shape[0] for group in self._groups])[:-1]
        per_pattern = 2 * count_inner(tree) * sum(np.prod(group.shape) for group in self._groups)
        size = int(np.clip(_BLOCK_DOUBLES // per_pattern, _FEWEST_PATTERNS, _MOST_PATTERNS))
        n_patterns = patterns.n_patterns
        self.blocks = [slice(at, min(at + size, n_patterns)) for at in range(0, n_patterns, size)]

    def ascend(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        """The patterns' log-likelihoods, and the classes' posteriors, (n_classes, n_patterns)."""
        codes = self._codes[:, block]
        by_class = np.concatenate([group.ascend(codes) for group in self._groups])
        by_pattern, ratios = mix(self._weights, by_class)
        return by_pattern, ratios * self._weights[:, None]

    def states(self, shares: np.ndarray) -> Iterator[np.ndarray]:
        """For each inner node in turn, the posteriors of the observable states by pattern."""
        for posteriors in self._descend(shares, None):
            first, *others = (
                group.shows @ posterior.sum(axis=0)
                for group, posterior in zip(self._groups, posteriors, strict=True)
            )
            yield sum(others, first)

    def length_scores(self, shares: np.ndarray) -> np.ndarray:
        """The slopes of the patterns' lnL in the logs of the lengths, (n_branches, n_patterns)."""
        scores = np.zeros((self._tree.n_branches, shares.shape[1]))
        for _ in self._descend(shares, scores):
            pass
        return scores

    def _descend(self, shares: np.ndarray, scores: np.ndarray | None) -> Iterator[tuple]:
        by_group = zip(self._groups, np.split(shares, self._group_ends), strict=True)
        return zip(*(group.descend(own, scores) for group, own in by_group), strict=True)
