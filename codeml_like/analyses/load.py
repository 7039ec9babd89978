"""Tests judged against simulated alignments: phenomenological load (Jones et al. 2018), and the
parametric bootstrap.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.messages import Warn
from ..models import base
from ..models.mutation_selection import Landscapes
from ..runner.tasks import Runner
from .generators import FitnessGenerator, Generator
from .job import Job
from .monte_carlo import DEFAULT_REPLICATES, simulated_test, warn_of_failures
from .realism import lacks_fast_sites, realism
from .replicates import Measurement, Replicates, as_replicates_show, job_for, measure, measurement
from .results import Fit, LeftOut, RatioTest, Resemblance, SimulatedTest, Simulations
from .simulation import gene_generator, model_generator
from .tree_fits import TreeFits

_DEFAULT_REPLICATES = {"load": 100, "parametric-bootstrap": DEFAULT_REPLICATES}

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
        nulls = {test.contrast[0]: test.null for test in tests if isinstance(test.null, Fit)}
        for null in nulls.values():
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
        warn_of_failures(analysis, [o for o in outcomes if isinstance(o, str)], self.warn)
        table = realism(real, measured) if measured and analysis == "load" else []
        for index, test in enumerate(tests):
            yield _summarise(
                test, index, real, outcomes, name, _constants(generator), table, analysis
            )

    def _real(self, job: Job, alignment: CodonAlignment, tests: Sequence[RatioTest]) -> Measurement:
        shown = as_replicates_show(alignment)
        if shown is not alignment:
            self.runner.progress("fitting without partly ambiguous codons")
            return measure(job, shown, self.fitter.gene.tree)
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
    unlike = " and ".join(row.statistic for row in table if not row.passes)
    objection = f"the replicates do not resemble the data in {unlike}" if unlike else None
    result = simulated_test(test, generator, observed, draws, p_values, objection)
    result = result._replace(constants=constants, realism=table)
    if not result.exceeds:
        return result
    measured = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    return result._replace(no_verdict=_doubt_of_fast_sites(result, real, measured))


def _doubt_of_fast_sites(
    result: SimulatedTest, real: Measurement, replicates: Sequence[Measurement]
) -> str | None:
    # A parameter can absorb fast sites too, unless the null has a class for them.
    test = result.test
    is_exposed = base.POSITIVE_SELECTION not in test.processes and test.null.model.n_classes < 3
    if result.constants and is_exposed and lacks_fast_sites(real, replicates):
        return (
            "the gene has far more fast sites than the generator can make, and those alone might "
            "give this gain. Test against a null that has a class for them, such as M3(3)"
        )
    return None
