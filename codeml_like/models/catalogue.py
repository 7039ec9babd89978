"""The models by name."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..data.errors import InputError
from ..data.messages import quoted
from ..data.tree import Tree
from . import branch, site, switching
from .base import CodonModel
from .multiple_hits import SUFFIX, WithMultipleHits, name_with_suffix

MAX_CLASSES = 100


class ModelChoice(NamedTuple):
    """A model before it meets a tree."""

    family: str
    n_classes: int | None = None  # of M3, or of the beta distribution
    fixed_omega: float | None = None
    multiple_hits: bool = False

    @property
    def name(self) -> str:
        if self.multiple_hits:
            return name_with_suffix(self._replace(multiple_hits=False).name)
        if self.family == "M3":
            return f"M3({self.n_classes})"
        plain = self._replace(n_classes=None)
        return next((name for name, choice in _CHOICES.items() if choice == plain), self.family)

    @property
    def uses_labels(self) -> bool:
        return self.family in ("branch", "A", "CmC", "CmD")

    @property
    def can_fix_omega(self) -> bool:
        return self.family not in ("M1a", "M3", "M7", "CLM3", "RaMoSS")

    def on(self, tree: Tree) -> CodonModel:
        if self.uses_labels and not tree.labels.any():
            raise InputError(
                f"{tree.source}: the {self.family} model needs a branch label, and the tree has "
                "none. Write #1 after the branch to test, or set foreground = stem(A, B)."
            )
        if self.family == "A" and tree.labels.max() > 1:
            raise InputError(
                f"{tree.source}: the branch-site model takes one foreground, labelled #1, but "
                f"the tree has the label #{tree.labels.max()}."
            )
        model = _BUILDERS[self.family](self, tree.labels)
        return WithMultipleHits(model) if self.multiple_hits else model


_BUILDERS: dict[str, Callable[[ModelChoice, np.ndarray], CodonModel]] = {
    "M0": lambda choice, _: site.OneRatio(choice.fixed_omega),
    "M1a": lambda *_: site.NearlyNeutral(),
    "M2a": lambda choice, _: site.PositiveSelection(choice.fixed_omega),
    "M2a_rel": lambda choice, _: site.RelaxedSelection(choice.fixed_omega),
    "M3": lambda choice, _: site.Discrete(choice.n_classes or 3),
    "M7": lambda choice, _: site.Beta(choice.n_classes or 10),
    "M8": lambda choice, _: site.BetaAndOmega(choice.n_classes or 10, choice.fixed_omega),
    "branch": lambda choice, labels: branch.BranchRatios(labels, choice.fixed_omega),
    "free-ratio": lambda choice, labels: branch.FreeRatios(labels, choice.fixed_omega),
    "A": lambda choice, _: branch.BranchSite(choice.fixed_omega),
    "CmC": lambda choice, labels: branch.CladeC(labels, choice.fixed_omega),
    "CmD": lambda choice, labels: branch.CladeD(labels, choice.fixed_omega),
    "CLM3": lambda *_: switching.Covarion(),
    "RaMoSS": lambda *_: switching.StaticAndSwitching(),
}

_CHOICES = {family: ModelChoice(family) for family in _BUILDERS} | {
    "M8a": ModelChoice("M8", fixed_omega=1.0),
    "A_null": ModelChoice("A", fixed_omega=1.0),
}


def choose_model(name: str) -> ModelChoice:
    """From a name such as M8a, M3(2) or M3wDT(2), in any case."""
    plain, n_suffixes = re.subn(rf"{SUFFIX.lower()}(?=\(|$)", "", name.lower(), count=1)
    match = re.fullmatch(r"([^(]*)(?:\(\s*([0-9]{1,9})\s*\))?", plain)
    by_name = {known.lower(): choice for known, choice in _CHOICES.items()}
    if not match or match[1] not in by_name or (match[2] and match[1] != "m3"):
        known = ", ".join(_CHOICES).replace("M3", "M3(k)")
        raise InputError(
            f"the model {quoted(name)} is not supported. The models are {known}, "
            f"each also with {SUFFIX}, as in M3{SUFFIX}(2)."
        )
    choice = by_name[match[1]]._replace(multiple_hits=bool(n_suffixes))
    return with_classes(choice, int(match[2] or 3)) if choice.family == "M3" else choice


def with_classes(choice: ModelChoice, n_classes: int) -> ModelChoice:
    if not 2 <= n_classes <= MAX_CLASSES:
        raise InputError(
            f"{choice.family} takes 2 to {MAX_CLASSES} site classes; {n_classes} is out of limits."
        )
    return choice._replace(n_classes=n_classes)
