"""The tests of adequacy that a job asks for, on one fit to sites that share a rate matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.errors import InputError
from ...data.messages import Warn, counted
from ...data.rearrangements import separating_branch
from ...data.tree import Tree
from ...engine.optimiser import Summit
from ...engine.parameters import LENGTHS, Values
from ...engine.workspace import Workspace
from ...models.chains import ChainModel
from ...runner.tasks import Runner
from ..monte_carlo import random_stream, run_replicates
from ..site_fits import fit_models
from ..site_job import SiteJob, SiteOptions
from ..site_objective import SiteData, SiteObjective
from ..site_replicates import SiteSource, as_replicates_show, site_source
from ..site_results import SiteFit
from .fitted import FREE_TIMINGS
from .reference import goldman_cox, require_convergence
from .results import Adequacy
from .ridge import Ridge, refit, survey
lazy from .misfits import Count, Counter, counter_for, with_p_values

_CLEARLY_BETTER = 2.0  # in lnL, of another tree


class _Replicates(NamedTuple):
    source: SiteSource
    options: SiteOptions
    model: ChainModel
    tree: Tree
    generating: Values
    ridge: Ridge
    counter: "Counter | None"  # of extra substitutions
    seed: int

    def measure(self, number: int) -> list:
        """The Goldman-Cox statistic, and then any count of extra substitutions."""
        random = random_stream(self.seed, f"adequacy {self.model.name}", number)
        data = SiteData(self.source.draw(random), self.options, Workspace())
        objective = SiteObjective(data, self.tree, self.model)
        summit = refit(objective, self.generating, self.ridge)
        require_convergence(summit.converged)
        count = self.counter.measure(objective, summit) if self.counter else ()
        return [data.saturated_log_likelihood() - summit.log_likelihood, *count]


def check_outgroup(tree: Tree, outgroup: Sequence[int]) -> None:
    if len(set(outgroup)) == tree.n_tips:
        raise InputError("the outgroup holds every sequence. Name only those beyond the root.")
    if outgroup and (misplaced := separating_branch(tree, outgroup)[1]):
        raise InputError(
            "no branch of the tree parts the outgroup from the other sequences; the nearest has "
            f"{counted(misplaced, 'sequence')} on the wrong side. Name one sequence, or all those "
            "on one side of a branch."
        )


def check_adequacy(
    job: SiteJob, data: SiteData, fit: SiteFit, runner: Runner, warn: Warn
) -> Adequacy:
    """The model is fitted anew if replicates cannot be like `data`."""
    model, setting, has_misfits = fit.model, fit.setting, "misfits" in job.analyses
    tested = _complete_columns(data) if has_misfits else as_replicates_show(data)
    if tested is not data:
        runner.progress(f"adequacy, {model.name}")
        (fit,) = fit_models(tested, setting, [model])
    if not fit.converged:
        warn(
            f"adequacy of {model.name}: the fit did not converge, so it may look worse than it is."
        )
    objective, values = fitted_objective(tested, fit)

    counter = misfits = None
    if has_misfits:
        counter = counter_for(fit, job.outgroup)
        misfits = counter.describe(objective, Summit(values, *objective.evaluate(values), True))
        if misfits.tree_gain > _CLEARLY_BETTER:
            warn(
                f"adequacy of {model.name}: interchanges of branches raise lnL by "
                f"{misfits.tree_gain:.1f}, so a misfit may be the tree's and not the model's."
            )
        if misfits.extra_substitutions is None:
            counter = None

    rows = []
    if counter or "goldman-cox" in job.analyses:
        source = site_source(tested, fit).tabulated()
        ridge, tree = survey(objective, values), objective.tree
        work = _Replicates(source, tested.options, model, tree, values, ridge, counter, job.seed)
        rows = run_replicates(work.measure, f"adequacy, {model.name}", job.replicates, runner, warn)
    if misfits and misfits.extra_substitutions is not None:
        counts = [Count(*row[1:]) if row else None for row in rows]
        misfits = with_p_values(misfits, misfits.extra_substitutions, counts)
    test = None
    if "goldman-cox" in job.analyses:
        statistic = tested.saturated_log_likelihood() - fit.log_likelihood
        test = goldman_cox(statistic, [row[0] if row else None for row in rows])
    n_sites = tested.alignment.n_sites
    n_dropped = data.alignment.n_sites - n_sites
    return Adequacy(
        model.name, setting.number, None, n_sites, n_dropped, fit.log_likelihood, test, misfits
    )


def fitted_objective(data: SiteData, fit: SiteFit) -> tuple[SiteObjective, Values]:
    """With the fit's values, and without a root that the likelihood ignores."""
    tree, values = fit.setting.tree, fit.values
    if data.options.timing in FREE_TIMINGS and data.chains(fit.model)[0].is_reversible:
        tree = tree._replace(lengths=values[LENGTHS]).unrooted()
        values = values | {LENGTHS: tree.lengths}
    objective = SiteObjective(data, tree, fit.model)
    return objective, objective.space.bounded(values)


def _complete_columns(data: SiteData) -> SiteData:
    alignment = data.alignment
    complete = np.flatnonzero(alignment.states.min(axis=0) >= 0)
    if not len(complete):
        raise InputError(
            f"{alignment.source}: misfits needs columns without a gap or an ambiguity, and there "
            "are none. Remove the gappiest sequences, or ask for goldman-cox alone."
        )
    # The counts of patterns are the data here, so equal columns must be merged.
    if len(complete) == alignment.n_sites and data.options.compression != "none":
        return data
    options = data.options._replace(compression="subtree")
    return SiteData(alignment.at(complete), options, data.workspace)
