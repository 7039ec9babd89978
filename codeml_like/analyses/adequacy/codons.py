"""The Goldman-Cox test of a codon fit."""

from typing import NamedTuple

from ...data.alignment import CodonAlignment
from ...data.messages import Warn
from ...engine.optimiser import Summit
from ...engine.parameters import Values
from ...engine.workspace import Workspace
from ...models.catalogue import ModelChoice
from ...runner.tasks import Runner
from ..gene import Objective
from ..job import Job
from ..monte_carlo import run_replicates
from ..replicates import Replicates, as_replicates_show, job_for
from ..results import Fit
from ..simulation import model_generator
from ..tree_fits import TreeFits
from .reference import goldman_cox, require_convergence
from .results import Adequacy


class _Replicates(NamedTuple):
    source: Replicates  # whose job has the one model
    generating: Values

    def fitted(self, alignment: CodonAlignment) -> tuple[Summit, float]:
        """The best optimum, and the saturated lnL."""
        job, tree = self.source.job, self.source.tree
        fitter = TreeFits(job, alignment, tree, Workspace())
        objective = Objective(fitter.gene, job.models[0].on(tree))
        optimum = fitter.search.fit(objective, [self.generating])
        return optimum.summit, fitter.saturated_log_likelihood

    def measure(self, number: int) -> float:
        summit, saturated = self.fitted(self.source.draw(number))
        require_convergence(summit.converged)
        return saturated - summit.log_likelihood


def codon_adequacy(
    job: Job, fitter: TreeFits, choice: ModelChoice, fit: Fit, runner: Runner, warn: Warn
) -> Adequacy:
    """The model is fitted anew if replicates cannot be like the alignment."""
    model, setting, alignment = fit.model, fit.setting, fitter.alignment
    own_job = job_for(job, ())._replace(models=(choice,))

    def replicates(values: Values) -> _Replicates:
        generator = model_generator(fitter.gene, model, values)
        source = Replicates(own_job, alignment, setting.tree, generator, f"adequacy {model.name}")
        return _Replicates(source, values)

    work, shown = replicates(fit.values), as_replicates_show(alignment)
    log_likelihood, saturated = fit.log_likelihood, fitter.saturated_log_likelihood
    if shown is not alignment:
        summit, saturated = work.fitted(shown)
        work, log_likelihood = replicates(summit.values), summit.log_likelihood
    title = f"adequacy, {model.name}"
    draws = run_replicates(work.measure, title, job.simulation.replicates, runner, warn)
    test = goldman_cox(saturated - log_likelihood, draws)
    return Adequacy(model.name, setting.number, None, alignment.n_sites, 0, log_likelihood, test)
