"""Tests judged against simulated alignments: phenomenological load (Jones et al. 2018), and the
parametric bootstrap.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.messages import Warn, counted
from ..models import base
from ..models.mutation_selection import Landscapes
from ..runner.tasks import Runner
from .composition import states_of
from .generators import FitnessGenerator, Generator, as_alignment
from .job import Job
from .realism import lacks_fast_sites, realism
from .replicates import Measurement, Replicates, job_for, measure, measurement
from .results import LEVEL, Fit, LeftOut, RatioTest, Resemblance, SimulatedTest, Simulations
from .simulation import gene_generator, model_generator
from .tree_fits import TreeFits

_DEFAULT_REPLICATES = {"load": 100, "parametric-bootstrap": 1000}
_TIE = 1e-6
_MOST_FAILURES = 0.1

# A generator is a null only for a process that it lacks.
_CONTAINS = {
    "mutsel": {
        base.HETEROTACHY: "a site's rate shifts as it moves between amino acids",
        base.SITE_VARIATION: "each site has its own fitnesses",
    },
    "site-omega": {
        base.POSITIVE_SELECTION: "it lacks the fixed landscapes that rule it out",
        base.SITE_VARIATION: "each site has its own omega",
    },
    "null": {},
}


def simulate_tests(
    job: Job,
    fitter: TreeFits,
    fits: Sequence[Fit],
    tests: Sequence[RatioTest],
    runner: Runner,
    warn: Warn,
) -> Simulations:
    result = Simulations([], [], [])
    options = job.simulation
    study = _Study(job, fitter, runner, warn)
    if "load" in options.analyses:
        valid = []
        for test in tests:
            reason = _objection(options.generator, test)
            if reason:
                result.left_out.append(LeftOut(test, reason))
            else:
                valid.append(test)
        if options.generator == "null":
            result.load.extend(study.under_nulls(valid, "load"))
        elif valid:
            runner.progress("adapting the generator")
            generator = gene_generator(job, fitter, fits)
            result.load.extend(study.under(generator, options.generator, valid, "load"))
    if "parametric-bootstrap" in options.analyses:
        result.bootstrap.extend(study.under_nulls(tests, "parametric-bootstrap"))
    return result


def _objection(generator: str, test: RatioTest) -> str | None:
    for process in test.processes:
        if process in _CONTAINS[generator]:
            others = [name for name, own in _CONTAINS.items() if not own.keys() & test.processes]
            return (
                f"it tests for {process}, and generator = {generator} is no null for that: "
                f"{_CONTAINS[generator][process]}. Use generator = {' or '.join(others)}."
            )
    return None


class _Study(NamedTuple):
    job: Job
    fitter: TreeFits
    runner: Runner
    warn: Warn

    def under_nulls(self, tests: Sequence[RatioTest], analysis: str) -> Iterator[SimulatedTest]:
        """Tests with the same null share its replicates."""
        for null in {test.contrast[0]: test.null for test in tests}.values():
            generator = model_generator(self.fitter.gene, null.model, null.values)
            own = [test for test in tests if test.null is null]
            yield from self.under(generator, null.model.name, own, analysis)

    def under(
        self, generator: Generator, name: str, tests: Sequence[RatioTest], analysis: str
    ) -> Iterator[SimulatedTest]:
        job = job_for(self.job, [test.contrast for test in tests])
        alignment, tree = self.fitter.alignment, self.fitter.gene.tree
        real = self._real(job, alignment, tests)
        count = self.job.simulation.replicates or _DEFAULT_REPLICATES[analysis]
        replicates = Replicates(job, alignment, tree, generator, name)
        outcomes = replicates.run(self.runner, f"{analysis.split('-')[-1]}, {name}", count)
        measured = [outcome for outcome in outcomes if not isinstance(outcome, str)]
        for failure in sorted({outcome for outcome in outcomes if isinstance(outcome, str)}):
            self.warn(
                f"{analysis}: {counted(outcomes.count(failure), 'replicate')} failed: {failure}"
            )
        table = realism(real, measured) if measured and analysis == "load" else []
        for index, test in enumerate(tests):
            yield _summarise(
                test, index, real, outcomes, name, _constants(generator), table, analysis
            )

    def _real(self, job: Job, alignment: CodonAlignment, tests: Sequence[RatioTest]) -> Measurement:
        """The real alignment as replicates show it, with partly ambiguous codons missing."""
        is_partial = (alignment.states < 0) & ~alignment.compatible.all(axis=1)
        if is_partial.any():
            self.runner.progress("fitting without partly ambiguous codons")
            return measure(
                job, as_alignment(alignment, states_of(alignment)), self.fitter.gene.tree
            )
        return measurement(self.fitter, tests)


def _constants(generator: Generator) -> dict[str, float]:
    if not isinstance(generator, FitnessGenerator):
        return {}
    constants = {"tree_length": float(generator.lengths.sum())}
    if isinstance(landscapes := generator.fitnesses, Landscapes):
        constants |= {
            "stringent_share": landscapes.stringent_share,
            "strength": landscapes.strength,
        }
    return constants


def _summarise(
    test: RatioTest,
    index: int,
    real: Measurement,
    outcomes: Sequence[Measurement | str],
    generator: str,
    constants: dict[str, float],
    table: list[Resemblance],
    analysis: str,
) -> SimulatedTest:
    statistics, prds, p_values = np.array(
        [
            [np.nan] * 3 if isinstance(o, str) else [column[index] for column in o[:3]]
            for o in outcomes
        ]
    ).T
    # Load compares shares of deviance, and the bootstrap the statistic itself.
    observed, draws = (
        (real.prds[index], prds) if analysis == "load" else (real.statistics[index], statistics)
    )
    fitted = draws[~np.isnan(draws)]
    is_usable = len(fitted) > 0 and not np.isnan(observed)
    median = upper = None
    if len(fitted):
        # This order statistic is exceeded exactly when the Monte Carlo p-value is at most LEVEL.
        rank = max(1, int(LEVEL * (len(fitted) + 1) + 1e-9))
        median, upper = float(np.median(fitted)), float(np.sort(fitted)[-rank])
    result = SimulatedTest(
        test=test,
        generator=generator,
        constants=constants,
        observed=None if np.isnan(observed) else float(observed),
        draws=[None if np.isnan(draw) else draw for draw in draws.tolist()],
        median=median,
        upper=upper,
        p_value=(1 + int((fitted >= observed - _TIE).sum())) / (1 + len(fitted))
        if is_usable
        else None,
        n_rejections=int((p_values < LEVEL).sum()),
        realism=table,
    )
    measured = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    return result._replace(no_verdict=_reason_for_no_verdict(result, real, measured))


def _reason_for_no_verdict(
    result: SimulatedTest, real: Measurement, replicates: Sequence[Measurement]
) -> str | None:
    if result.observed is None:
        return "a fit to the real alignment did not converge"
    if result.n_failed > _MOST_FAILURES * len(result.draws):
        return f"{result.n_failed} of the {len(result.draws)} replicates failed"
    unlike = [row.statistic for row in result.realism if not row.passes]
    if unlike:
        return f"the replicates do not resemble the data in {' and '.join(unlike)}"
    if not result.exceeds:
        return None
    if len(replicates) + 1 < 1 / LEVEL:
        return f"{counted(len(replicates), 'replicate')} cannot reach a p-value of {LEVEL}"
    # A parameter can absorb fast sites too, unless the null has a class for them.
    test = result.test
    is_exposed = base.POSITIVE_SELECTION not in test.processes and test.null.model.n_classes < 3
    if result.constants and is_exposed and lacks_fast_sites(real, replicates):
        return (
            "the gene has far more fast sites than the generator can make, and those alone might "
            "give this gain. Test against a null that has a class for them, such as M3(3)"
        )
    return None
