"""Fitting a job's tests to simulated alignments, with the same search as the real one gets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.workspace import Workspace
from ..models.catalogue import ModelChoice
from ..runner.tasks import Runner
from .composition import Composition, composition, states_of
from .generators import Generator, as_alignment, with_gaps
from .job import Job, Simulation
from .monte_carlo import fingerprint, random_stream
from .results import OneRatioSummary, RatioTest
from .tree_fits import TreeFits

Contrast = tuple[ModelChoice, ModelChoice]


class Measurement(NamedTuple):
    """What the tests and the realism table need from one alignment."""

    statistics: np.ndarray  # by contrast; NaN where a fit did not converge
    prds: np.ndarray
    p_values: np.ndarray
    one_ratio: OneRatioSummary
    composition: Composition


def measure(job: Job, alignment: CodonAlignment, tree: Tree) -> Measurement:
    """`job.tests` must list the contrasts."""
    fitter = TreeFits(job, alignment, tree, Workspace())
    tests = {test.contrast: test for test in fitter.run(with_posteriors=False)[1]}
    return measurement(fitter, [tests[contrast] for contrast in job.tests or ()])


def measurement(fitter: TreeFits, tests: Sequence[RatioTest]) -> Measurement:
    alignment = fitter.alignment
    rows = [
        (test.statistic, test.prd or 0.0, test.p_value)
        if test.null.converged and test.alternative.converged
        else (np.nan,) * 3
        for test in tests
    ]
    statistics, prds, p_values = np.array(rows).T
    return Measurement(
        statistics,
        prds,
        p_values,
        fitter.search.one_ratio_summary(),
        composition(alignment.code, states_of(alignment)),
    )


def as_replicates_show(alignment: CodonAlignment) -> CodonAlignment:
    """With partly ambiguous codons missing; the alignment itself if it has none."""
    is_partial = (alignment.states < 0) & ~alignment.compatible.all(axis=1)
    return as_alignment(alignment, states_of(alignment)) if is_partial.any() else alignment


def job_for(job: Job, contrasts: Sequence[Contrast]) -> Job:
    """Only what a replicate needs, since a change in any field sets stored replicates aside."""
    models = tuple(model for model in job.models if any(model in pair for pair in contrasts))
    return job._replace(
        datasets=(),
        models=models,
        tests=tuple(contrasts),
        given=None,
        standard_errors=0,
        ancestors=0,
        threads=1,
        scheduler=None,
        simulation=Simulation(),
        warnings=(),
    )


class Replicates(NamedTuple):
    """Alignments like `alignment`, with its gaps, to be measured by `job`."""

    job: Job
    alignment: CodonAlignment
    tree: Tree
    generator: Generator
    name: str  # of the generator; it picks the stream of random numbers

    def draw(self, number: int) -> CodonAlignment:
        random = random_stream(self.job.seed, self.name, number)
        states = self.generator.draw(self.alignment.n_sites, random).states
        return as_alignment(self.alignment, with_gaps(states, states_of(self.alignment) < 0))

    def _measure_one(self, number: int) -> list[Any]:
        *tests, one_ratio, counts = measure(self.job, self.draw(number), self.tree)
        return [[x.tolist() for x in tests], one_ratio, [x.tolist() for x in counts]]

    def run(self, runner: Runner, title: str, count: int) -> list[Measurement | str]:
        """Each replicate's measurement, or why it failed."""
        return [
            failure if failure is not None else _measurement(*value)
            for value, failure, _ in runner.run(
                title, self._measure_one, fingerprint(self._measure_one), count
            )
        ]


def _measurement(tests: list, one_ratio: list, counts: list) -> Measurement:
    statistics, prds, p_values = np.array(tests)
    return Measurement(
        statistics, prds, p_values, OneRatioSummary(*one_ratio), Composition(*map(np.array, counts))
    )
