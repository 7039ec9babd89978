"""The Goldman-Cox test of a codon fit."""

from typing import NamedTuple

from ...data.alignment import CodonAlignment
from ...data.messages import Warn
from ...engine.optimiser import Summit
from ...engine.parameters import Values
from ...engine.workspace import Workspace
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


def codon_adequacy(job: Job, fitter: TreeFits, fit: Fit, runner: Runner, warn: Warn) -> Adequacy:
    """A model whose values were given is fitted first, as its replicates will be."""
    model, setting, alignment = fit.model, fit.setting, fitter.alignment
    choices = (c for c in job.models if setting.tree.labels.any() or not c.uses_labels)
    choice = next(c for c in choices if c.on(setting.tree).identity == model.identity)
    own_job = job_for(job, ())._replace(models=(choice,), each_foreground=False)

    def replicates(values: Values) -> _Replicates:
        generator = model_generator(fitter.gene._replace(tree=setting.tree), model, values)
        source = Replicates(own_job, alignment, setting.tree, generator, f"adequacy {model.name}")
        return _Replicates(source, values)

    work, shown = replicates(fit.values), as_replicates_show(alignment)
    log_likelihood, saturated = fit.log_likelihood, fitter.saturated_log_likelihood
    if shown is not alignment or not fit.n_starts:
        summit, saturated = work.fitted(shown)
        work, log_likelihood = replicates(summit.values), summit.log_likelihood
    title = f"adequacy, {model.name}"
    draws = run_replicates(work.measure, title, job.simulation.replicates, runner, warn)
    test = goldman_cox(saturated - log_likelihood, draws)
    return Adequacy(
        model.name, setting.number, setting.foreground, alignment.n_sites, 0, log_likelihood, test
    )
