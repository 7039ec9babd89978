"""Alignments drawn from a fit on sites that share a rate matrix, and the fits to them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data.messages import Warn
from ..data.sites import SiteAlignment
from ..data.tree import Tree
from ..engine.likelihood import Likelihood
from ..engine.patterns import find_patterns
from ..engine.process import Process
from ..engine.simulation import simulate
from ..engine.workspace import Workspace
from ..runner.tasks import Runner
from .boundary_tests import Contrast, boundary_tests
from .monte_carlo import random_stream, run_replicates, simulated_test
from .results import RatioTest, Setting, SimulatedTest
from .site_fits import fit_models
from .site_job import SiteJob, SiteOptions
from .site_objective import SiteData, SiteObjective
from .site_results import SiteFit

_GAP = "-"


class SiteSource(NamedTuple):
    """Makes alignments with the partitions and gaps of `like`."""

    like: SiteAlignment
    tree: Tree
    processes: tuple[Process, ...]  # one for each partition
    # Where the possible patterns are few: their codes, and each partition's chances of them.
    table: tuple[np.ndarray, np.ndarray] | None = None

    def draw(self, random: np.random.Generator) -> SiteAlignment:
        """With a `table`, equal columns of a partition stand together."""
        like, codes = self.like, np.empty_like(self.like.codes)
        for partition, process in enumerate(self.processes):
            sites = np.flatnonzero(like.partitions == partition)
            if self.table:
                patterns, chances = self.table
                drawn = patterns.repeat(random.multinomial(len(sites), chances[partition]), axis=1)
            else:
                drawn = like.alphabet.state_codes[
                    simulate(self.tree, process, len(sites), random)[0]
                ]
            codes[:, sites if len(self.processes) > 1 else slice(None)] = drawn
        return like._replace(codes=codes if self.table else _with_gaps(codes, like))

    def tabulated(self) -> SiteSource:
        """One that draws counts of patterns, if those are fewer than the sites."""
        like, letters = self.like, self.like.alphabet
        n_states, n_tips = len(letters.states), self.tree.n_tips
        if n_states**n_tips * len(self.processes) > 4 * like.n_sites or not like.is_clean:
            return self
        codes = np.sort(letters.state_codes)[np.indices([n_states] * n_tips).reshape(n_tips, -1)]
        patterns, workspace = find_patterns(codes, like.compatible), Workspace()
        logs = [
            Likelihood(patterns, self.tree, process, workspace).evaluate(process).by_pattern
            for process in self.processes
        ]
        chances = np.exp(logs)
        return self._replace(table=(patterns.codes, chances / chances.sum(axis=1, keepdims=True)))


def site_source(data: SiteData, fit: SiteFit) -> SiteSource:
    tree = fit.setting.tree
    processes = SiteObjective(data, tree, fit.model).processes(fit.values)
    return SiteSource(data.alignment._replace(before_cleaning=None), tree, tuple(processes))


def as_replicates_show(data: SiteData) -> SiteData:
    """With gaps for partial ambiguities, such as R; `data` itself if it has none."""
    alignment = data.alignment
    is_partial = (alignment.alphabet.code_states < 0) & ~alignment.compatible.all(axis=1)
    if not is_partial[alignment.codes].any():
        return data
    blanked = alignment._replace(codes=_with_gaps(alignment.codes, alignment))
    return SiteData(blanked, data.options, data.workspace)


def _with_gaps(codes: np.ndarray, like: SiteAlignment) -> np.ndarray:
    return np.where(like.states < 0, np.uint16(like.alphabet.symbols.index(_GAP)), codes)


class _Bootstrap(NamedTuple):
    source: SiteSource
    options: SiteOptions
    contrasts: tuple[Contrast, ...]  # with one null
    seed: int

    def measure(self, data: SiteData) -> list[list[float]]:
        """Each contrast's statistic and p-value; NaN where a fit did not converge."""
        models = dict.fromkeys(model for contrast in self.contrasts for model in contrast)
        fits = fit_models(data, Setting(self.source.tree, 1), list(models))
        tests = {test.contrast: test for test in boundary_tests(data, fits, self.contrasts)}
        return [_measured(tests[contrast]) for contrast in self.contrasts]

    def replicate(self, number: int) -> list[list[float]]:
        random = random_stream(self.seed, self.contrasts[0][0].name, number)
        return self.measure(SiteData(self.source.draw(random), self.options, Workspace()))


def _measured(test: RatioTest) -> list[float]:
    converged = test.null.converged and test.alternative.converged
    return [test.statistic, test.p_value] if converged else [np.nan, np.nan]


def bootstrap_tests(
    job: SiteJob, data: SiteData, tests: Sequence[RatioTest], runner: Runner, warn: Warn
) -> list[SimulatedTest]:
    """The parametric bootstrap. Tests with the same null share its replicates."""
    results, shown = [], as_replicates_show(data)
    nulls = {id(test.null): test.null for test in tests if isinstance(test.null, SiteFit)}
    for null in nulls.values():
        own, name = [test for test in tests if test.null is null], null.model.name
        contrasts = tuple(test.contrast for test in own)
        work = _Bootstrap(site_source(data, null).tabulated(), data.options, contrasts, job.seed)
        real = list(map(_measured, own)) if shown is data else work.measure(shown)
        found = run_replicates(work.replicate, f"bootstrap, {name}", job.replicates, runner, warn)
        rows = np.array([row or np.full((len(own), 2), np.nan) for row in found])
        results += [
            simulated_test(test, name, real[index][0], *rows[:, index].T)
            for index, test in enumerate(own)
        ]
    return results
