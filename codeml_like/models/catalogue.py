"""The models by name."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from ..data.errors import InputError
from ..data.messages import quoted
from ..data.tree import Tree
from . import branch, relax, site, switching, synonymous
from .base import CodonModel
from .multiple_hits import SUFFIX, WithMultipleHits, name_with_suffix
lazy from . import continuous
lazy from .branch_site_b import FreeBranchSite
lazy from .custom import SiteModel

MAX_CLASSES = 100
_TWO_COUNTS = ("Dual", "LineageDual")
_ONE_COUNT = ("M3", "Proportional", "Nonsynonymous", "M3wdS")
_COUNTED = (*_ONE_COUNT, *_TWO_COUNTS)
_WITH_FORMS = ("Proportional", "Nonsynonymous", *_TWO_COUNTS)
_CONTINUOUS = ("M5", "M6", "M9", "M10", "M11", "M12", "M13")


class ModelChoice(NamedTuple):
    """A model before it meets a tree."""

    family: str
    n_classes: int | None = None  # of a distribution over sites
    fixed_omega: float | None = None
    multiple_hits: bool = False
    n_speeds: int | None = None  # classes of the synonymous rate, where both rates vary
    form: str = ""  # of the rates' distributions
    fixed_shape: float | None = None  # of M0's gamma rates
    declared: "SiteModel | None" = None  # by a user

    @property
    def name(self) -> str:
        if self.multiple_hits:
            return name_with_suffix(self._replace(multiple_hits=False).name)
        if self.family in _TWO_COUNTS:
            return f"{self.family}({self.n_speeds}x{self.n_classes}){self.form}"
        if self.family in _ONE_COUNT:
            return f"{self.family}({self.n_classes}){self.form}"
        if self.form:
            return self.family + self.form
        plain = self._replace(n_classes=None)
        return next((name for name, choice in _CHOICES.items() if choice == plain), self.family)

    @property
    def uses_labels(self) -> bool:
        return self.family in ("branch", "A", "B", "CmC", "CmD", "RELAX", "RELAX_null")

    @property
    def needs_unrooted(self) -> bool:
        """A root would change the likelihood of RELAX, and the others' count of parameters."""
        return self.family in (*_WITH_FORMS, "Constant", "M3wdS", "RELAX", "RELAX_null")

    @property
    def can_fix_omega(self) -> bool:
        without = ("M1a", "M4", "M7", "CLM3", "RaMoSS", "RELAX", "RELAX_null")
        return not self.declared and self.family not in (*without, *_CONTINUOUS, *_COUNTED)

    @property
    def starts_in_logs(self) -> bool:
        """Whether in.codeml gives proportions to start from as logs of their ratio to the last."""
        return self.family not in ("M1a", "M6", "M8", "M9", "M10", "M11", "M12")

    @property
    def shape(self) -> tuple[int, int, str]:
        """The classes of the two rates, and the form of their distributions."""
        return self.n_speeds or self.n_classes or 3, self.n_classes or 3, self.form

    def on(self, tree: Tree) -> CodonModel:
        if self.uses_labels and not tree.labels.any():
            raise InputError(
                f"{tree.source}: the {self.family} model needs a branch label, and the tree has "
                "none. Write #1 after the branch to test, or set foreground = stem(A, B)."
            )
        if self.family in ("A", "B") and tree.labels.max() > 1:
            raise InputError(
                f"{tree.source}: the branch-site model takes one foreground, labelled #1, but "
                f"the tree has the label #{tree.labels.max()}."
            )
        if self.family.startswith("RELAX") and (tree.labels.max() > 1 or tree.labels.all()):
            raise InputError(
                f"{tree.source}: RELAX takes two sets of branches, and the tree has "
                f"{'only one' if tree.labels.max() == 1 else 'more'}. Mark the test branches with "
                "#1 or {Test}, and leave the reference branches unmarked."
            )
        model = (
            self.declared.built() if self.declared else _BUILDERS[self.family](self, tree.labels)
        )
        return WithMultipleHits(model) if self.multiple_hits else model


def _one_ratio(choice: ModelChoice) -> CodonModel:
    if not choice.form:
        return site.OneRatio(choice.fixed_omega)
    return synonymous.GammaRates(choice.n_classes or 4, choice.fixed_omega, choice.fixed_shape)


def _rare_site_model(choice: ModelChoice, _: np.ndarray) -> CodonModel:
    if choice.family == "M4":
        return continuous.FixedRatios()
    return continuous.MODELS[choice.family](choice.n_classes or 10)


def _model_b(choice: ModelChoice, _: np.ndarray) -> CodonModel:
    return FreeBranchSite(choice.fixed_omega)


_BUILDERS: dict[str, Callable[[ModelChoice, np.ndarray], CodonModel]] = {
    "M0": lambda choice, _: _one_ratio(choice),
    "M1a": lambda *_: site.NearlyNeutral(),
    "M2a": lambda choice, _: site.PositiveSelection(choice.fixed_omega),
    "M2a_rel": lambda choice, _: site.RelaxedSelection(choice.fixed_omega),
    "M3": lambda choice, _: site.Discrete(choice.n_classes or 3),
    "M7": lambda choice, _: site.Beta(choice.n_classes or 10),
    "M8": lambda choice, _: site.BetaAndOmega(choice.n_classes or 10, choice.fixed_omega),
    **dict.fromkeys(("M4", *_CONTINUOUS), _rare_site_model),
    "branch": lambda choice, labels: branch.BranchRatios(labels, choice.fixed_omega),
    "free-ratio": lambda choice, labels: branch.FreeRatios(labels, choice.fixed_omega),
    "A": lambda choice, _: branch.BranchSite(choice.fixed_omega),
    "B": _model_b,
    "CmC": lambda choice, labels: branch.CladeC(labels, choice.fixed_omega),
    "CmD": lambda choice, labels: branch.CladeD(labels, choice.fixed_omega),
    "CLM3": lambda *_: switching.Covarion(),
    "RaMoSS": lambda *_: switching.StaticAndSwitching(),
    "Constant": lambda choice, _: synonymous.Constant(choice.fixed_omega),
    "Proportional": lambda choice, _: synonymous.Proportional(*choice.shape[1:]),
    "Nonsynonymous": lambda choice, _: synonymous.nonsynonymous(*choice.shape[1:]),
    "Dual": lambda choice, _: synonymous.Dual(*choice.shape),
    "LineageDual": lambda choice, labels: synonymous.LineageDual(*choice.shape, len(labels)),
    "M3wdS": lambda choice, _: synonymous.Dual(*choice.shape, f"M3wdS({choice.n_classes})"),
    "RELAX": lambda *_: relax.Relax(),
    "RELAX_null": lambda *_: relax.EqualIntensity(),
}

_CHOICES = {family: ModelChoice(family) for family in _BUILDERS} | {
    "M8a": ModelChoice("M8", fixed_omega=1.0),
    "A_null": ModelChoice("A", fixed_omega=1.0),
}
_DECLARED: ContextVar[tuple[SiteModel, ...]] = ContextVar("declared", default=())


@contextmanager
def knowing(models: Iterable[SiteModel]) -> Iterator[None]:
    """Meanwhile, and in this thread only, a user's models can be chosen by name too."""
    token = _DECLARED.set(tuple(models))
    try:
        yield
    finally:
        _DECLARED.reset(token)


def is_free_name(name: str) -> bool:
    """Whether nothing would take a user's model of this name for a built-in one."""
    is_known = name.lower() in map(str.lower, _CHOICES)
    return not (is_known or name.startswith("RELAX") or name.lower().endswith(SUFFIX.lower()))


def choose_model(name: str) -> ModelChoice:
    """From a name such as M8a, M3wDT(2) or Dual(3x3)+G, in any case."""
    plain, n_suffixes = re.subn(rf"{SUFFIX.lower()}(?=[(+]|$)", "", name.lower(), count=1)
    counts = r"\(\s*(?:([0-9]{1,9})\s*[x\u00d7]\s*)?([0-9]{1,9})\s*\)"
    match = re.fullmatch(rf"([^(+]*)(?:{counts})?(\+g|\+g\+i|\+i\+g)?", plain)
    by_name = {known.lower(): choice for known, choice in _CHOICES.items()}
    by_name |= {own.name.lower(): ModelChoice(own.name, declared=own) for own in _DECLARED.get()}
    choice = by_name.get(match[1]) if match else None
    if not match or not choice or (match[3] and choice.family not in _COUNTED):
        marks = dict.fromkeys(_ONE_COUNT, "(n)") | dict.fromkeys(_TWO_COUNTS, "(mxn)")
        raise InputError(
            f"the model {quoted(name)} is not supported. The models are "
            f"{', '.join(known + marks.get(known, '') for known in _CHOICES)}, "
            f"each also with {SUFFIX}, as in M3{SUFFIX}(2)."
        )
    form = {None: "", "+g": synonymous.GAMMA}.get(match[4], synonymous.GAMMA_AND_ZERO)
    choice = choice._replace(multiple_hits=bool(n_suffixes), form=form)
    first, last = (int(count) if count else None for count in match.group(2, 3))
    return _with_counts(choice, first, last)


def _with_counts(choice: ModelChoice, first: int | None, last: int | None) -> ModelChoice:
    family, form = choice.family, choice.form
    has_zero = form == synonymous.GAMMA_AND_ZERO
    if family == "M0" and not has_zero:
        return choice
    if form and (family not in _WITH_FORMS or (has_zero and family == "Proportional")):
        takers = [name for name in _WITH_FORMS if not has_zero or name != "Proportional"]
        raise InputError(f"{form} is for {', '.join(takers)}, not for {family}.")
    if family not in _COUNTED:
        return choice
    n_classes = 3 if last is None else last
    if family in _TWO_COUNTS:
        n_speeds = n_classes if first is None else first
        with_classes(choice, n_speeds)
        choice = choice._replace(n_speeds=n_speeds)
    elif first is not None:
        if not form:
            raise InputError(f"{family} takes one count of classes, as in {family}({last}).")
        n_classes *= first  # as in the paper, so that all models have equally many classes
    if has_zero and n_classes == 2:
        raise InputError(f"{family}{form} needs at least 3 classes, for the zero class is one.")
    if family in (*_TWO_COUNTS, "M3wdS"):
        with_classes(choice, (choice.n_speeds or n_classes) * n_classes)
    return with_classes(choice, n_classes)


def paml_class_count(choice: ModelChoice, is_listed: bool) -> int | None:
    """For a model chosen by NSsites: 0 if ncatG gives the count, and None if there is none."""
    if choice.family not in ("M3", "M7", "M8", *_CONTINUOUS):
        return None
    # In a list, codeml sets the class counts itself.
    return (3 if choice.family == "M3" else 10) if is_listed else 0


def with_classes(choice: ModelChoice, n_classes: int) -> ModelChoice:
    if not 2 <= n_classes <= MAX_CLASSES:
        raise InputError(
            f"{choice.family} takes 2 to {MAX_CLASSES} site classes; {n_classes} is out of limits."
        )
    return choice._replace(n_classes=n_classes)
