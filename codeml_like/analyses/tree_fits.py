"""All the fits and tests of a job on one alignment and one tree."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.errors import InputError
from ..data.tree import Tree
from ..engine.likelihood import is_impossible
from ..engine.optimiser import Summit
from ..engine.parameters import LENGTHS, Values
from ..engine.workspace import Workspace
from ..models.base import Null
from ..models.catalogue import ModelChoice
from .ascents import Optimum
from .first_guess import first_guess
from .fit_description import describe_fit, with_details
from .gene import Objective, make_gene
from .job import Job
from .ratio_tests import holm_adjusted, nesting, ratio_test, saturated_log_likelihood
from .results import Fit, RatioTest, Setting
from .search import Search
from .vectors import VectorReader, frozen_optimum
lazy from ..data.foreground import branch_name


class _Entry(NamedTuple):
    """One fit to make."""

    choice: ModelChoice
    setting: Setting
    objective: Objective
    given: Values | None


class _Nested(NamedTuple):
    null: int
    alternative: int
    how: Null


def settings_of(
    job: Job, choice: ModelChoice, alignment: CodonAlignment, whole: Setting
) -> Iterator[Setting]:
    """The labellings of a tree that a model is fitted on."""
    if not (job.each_foreground and choice.uses_labels):
        yield whole
        return
    tree = whole.tree
    # Without a clock, the two branches at a root are one. It is named by the lower node.
    at_root = np.flatnonzero(tree.parents == tree.root).tolist() if tree.is_rooted else []
    halves: list[int] = sorted(at_root, key=lambda branch: tree.children[branch])
    for branch in range(tree.n_branches):
        if branch not in halves[1:]:
            labels = np.zeros(tree.n_branches, dtype=np.intp)
            labels[halves if branch in halves else branch] = 1
            name = branch_name(tree, alignment.names, branch)
            yield Setting(tree._replace(labels=labels), whole.number, name)


class TreeFits:
    """`vectors` are read on from where the last tree left them; by default, from the start."""

    def __init__(
        self,
        job: Job,
        alignment: CodonAlignment,
        tree: Tree,
        workspace: Workspace,
        tree_number: int = 1,
        vectors: VectorReader | None = None,
    ) -> None:
        self._job = job
        self.alignment = alignment
        self.gene = gene = make_gene(
            alignment, tree, job.matrix, workspace, job.compression, job.tree_lengths
        )
        if vectors is None and job.given:
            vectors = VectorReader(job.given)
        self._frozen = bool(vectors and vectors.is_frozen)
        self._entries = []
        for choice in job.models:
            for setting in settings_of(job, choice, alignment, Setting(gene.tree, tree_number)):
                objective = Objective(gene._replace(tree=setting.tree), choice.on(setting.tree))
                name, in_logs = objective.model.name, choice.starts_in_logs
                given = (
                    vectors.read(objective.space, name, in_logs, gene.timing) if vectors else None
                )
                self._entries.append(_Entry(choice, setting, objective, given))
        self._nested = [] if self._frozen else list(self._nested_pairs())
        exact = bool(self._nested) or any(e.objective.model.family == "M0" for e in self._entries)
        self.search = Search(gene, self._first_guesses(), exact)

    def run(
        self,
        progress: Callable[[str], None] = lambda _: None,
        with_posteriors: bool = True,
    ) -> tuple[list[Fit], list[RatioTest]]:
        optima = []
        for number, entry in enumerate(self._entries, 1):
            progress(f"{entry.objective.model.name} (fit {number} of {len(self._entries)})")
            optima.append(self._optimum(entry))
        self._reconcile(optima)
        fits = [
            describe_fit(entry.objective, self.alignment, entry.setting, optimum)
            for entry, optimum in zip(self._entries, optima, strict=True)
        ]
        if with_posteriors:
            progress("site posteriors")
            fits = [
                with_details(self._job, e.objective, self.alignment, fit)
                for e, fit in zip(self._entries, fits, strict=True)
            ]
        return fits, self._tests(fits)

    @cached_property
    def saturated_log_likelihood(self) -> float:
        return saturated_log_likelihood(self.alignment.codons, self.alignment.compatible)

    def _first_guesses(self) -> list[Values]:
        guess = first_guess(self.gene)
        lengths = self.gene.tree.lengths
        if self._job.tree_lengths != "start" or lengths is None:
            return [guess]
        return [guess, {**guess, LENGTHS: np.where(lengths > 0, lengths, guess[LENGTHS])}]

    def _nested_pairs(self) -> Iterator[_Nested]:
        """Smaller alternatives come first."""
        by_foreground: dict[str | None, list[int]] = {None: []}
        for index, entry in enumerate(self._entries):
            by_foreground.setdefault(entry.setting.foreground, []).append(index)
        size = [len(entry.objective.space.counted) for entry in self._entries]
        for index in sorted(range(len(size)), key=size.__getitem__):
            alternative = self._entries[index]
            for other in sorted(
                {*by_foreground[None], *by_foreground[alternative.setting.foreground]}
            ):
                how = nesting(self._entries[other].objective.model, alternative.objective.model)
                if how:
                    yield _Nested(other, index, how)

    def _optimum(self, entry: _Entry) -> Optimum:
        if self._frozen and entry.given is not None:
            optimum = frozen_optimum(entry.objective, entry.given)
            self._check_possible(optimum.summit)
            return optimum
        self._check_possible(self.search.baseline)
        optimum = self.search.fit(entry.objective, [] if entry.given is None else [entry.given])
        self._check_possible(optimum.summit)
        return optimum

    def _reconcile(self, optima: list[Optimum]) -> None:
        """No alternative stays below its null, and each null is tried from its alternatives."""
        search = self.search
        for null, alternative, _ in reversed(self._nested):
            smaller, found = self._entries[null].objective, optima[alternative].summit.values
            model, larger = smaller.model, self._entries[alternative].objective.model
            if [p.n_elements for p in model.parameters] != [
                p.n_elements for p in larger.parameters
            ]:
                continue
            if model.family == larger.family and (model.has_switching or model.is_blended):
                # These have no probes, and many optima.
                optima[null] = search.fit(smaller, [found])
            elif model.family == larger.family:
                optima[null] = search.raise_to(smaller, found)
        for null, alternative, how in self._nested:
            inner = optima[null].summit
            if optima[alternative].summit.log_likelihood < inner.log_likelihood:
                start = {**inner.values, **how.embed(inner.values)}
                optima[alternative] = search.raise_to(self._entries[alternative].objective, start)

    def _check_possible(self, summit: Summit) -> None:
        impossible = is_impossible(summit.by_pattern)[self.gene.patterns.of_site]
        if impossible.any():
            raise InputError(
                f"{self.alignment.source}: codon {self.alignment.columns[impossible][0] + 1} "
                "cannot arise under this model. Its sequences differ, but are joined by branches "
                "fixed at length 0, or by changes whose rate is 0 (through a fixed kappa or omega "
                "of 0, or through codons of frequency 0). Use fix_blength = 1, or change "
                "fix_omega, fix_kappa or CodonFreq."
            )

    def _tests(self, fits: list[Fit]) -> list[RatioTest]:
        by_contrast: dict[tuple[ModelChoice, ModelChoice], dict[str | None, RatioTest]] = {}
        for null, alternative, how in sorted(self._nested, key=lambda n: (n.alternative, n.null)):
            contrast = (self._entries[null].choice, self._entries[alternative].choice)
            if how.is_standard if self._job.tests is None else contrast in self._job.tests:
                deviance = 2 * (self.saturated_log_likelihood - self.search.baseline.log_likelihood)
                test = ratio_test(contrast, fits[null], fits[alternative], how, deviance)
                by_contrast.setdefault(contrast, {})[test.alternative.setting.foreground] = test
        tests: list[RatioTest] = []
        for family in by_contrast.values():
            adjusted = holm_adjusted([test.p_value for test in family.values()])
            for (foreground, test), p in zip(family.items(), adjusted, strict=True):
                tests.append(test._replace(holm_p_value=p) if foreground else test)
        return tests
