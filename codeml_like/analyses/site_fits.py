"""All the fits of a job on one alignment and one tree, for sites that share a rate matrix."""

from collections.abc import Callable, Sequence

import numpy as np

from ..data.errors import InputError
from ..engine.likelihood import is_impossible
from ..engine.optimiser import Summit
from ..engine.parameters import Values
from ..models.chains import ChainModel
from ..models.nucleotide import GENERAL
from .ascents import Optimum
from .boundary_tests import is_nested
from .ends import AGREEMENT, height
from .results import Setting
from .site_objective import PARTITION_RATES, SiteData, SiteObjective
from .site_results import PartitionFit, SiteFit
from .site_search import best_optimum, default_starts, start_from
from .support import at_bounds
from .vectors import VectorReader, frozen_optimum, timed_vector
lazy from .embedding.general import fit_general


def fit_models(
    data: SiteData,
    setting: Setting,
    models: Sequence[ChainModel],
    vectors: VectorReader | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> list[SiteFit]:
    """No model ends below one of its special cases, if their frequencies allow that."""
    fits: dict[ChainModel, SiteFit] = {}
    objectives = {
        m: SiteObjective(data, setting.tree, m) for m in models if m.family not in GENERAL
    }
    given = {
        model: vectors.read(objective.space, model.name, timing=objective.timing)
        for model, objective in objectives.items()
        if vectors
    }
    n_nulls = {model: sum(is_nested(null, model) for null in models) for model in models}
    for number, model in enumerate(sorted(models, key=n_nulls.__getitem__), 1):
        progress(f"{model.name} (fit {number} of {len(models)})")
        if model.family in GENERAL:
            fits[model] = _general_fit(data, setting, model)
            continue
        objective = objectives[model]
        if vectors and vectors.is_frozen:
            optimum = frozen_optimum(objective, given[model])
        else:
            more_starts = [given[model]] if vectors else []
            optimum = best_optimum(objective, default_starts(objective) + more_starts)
            nulls = [fit for null, fit in fits.items() if is_nested(null, model)]
            optimum = _raised_to(objective, optimum, nulls)
        fits[model] = describe(objective, setting, optimum)
        objective.release()
    return [fits[model] for model in models]


def _raised_to(objective: SiteObjective, optimum: Optimum, nulls: Sequence[SiteFit]) -> Optimum:
    for null in sorted(nulls, key=lambda fit: -fit.log_likelihood):
        if null.log_likelihood <= height(optimum.summit):
            break
        start = start_from(objective, null)
        summits = [Summit(start, *objective.evaluate(start), optimum.summit.converged)]
        if height(summits[0]) > height(optimum.summit) + 1e-6:
            summits.append(best_optimum(objective, [start]).summit)
            optimum = optimum._replace(n_starts=optimum.n_starts + 1, n_agreeing=1)
        optimum = optimum._replace(summit=max(optimum.summit, *summits, key=height))
    return optimum


def describe(objective: SiteObjective, setting: Setting, optimum: Optimum) -> SiteFit:
    summit, space, data = optimum.summit, objective.space, objective.data
    values, by_site = summit.values, summit.by_pattern[data.of_site]
    _check_possible(data, objective.model, by_site)
    n_untimed = sum(int(space.is_free[space.places[p.name]].sum()) for p in objective.untimed)
    has_own = data.options.own_frequencies
    return SiteFit(
        model=objective.model,
        setting=setting,
        log_likelihood=summit.log_likelihood,
        by_site=by_site,
        values=objective.with_lengths(values),
        estimated=space.estimated,
        vector=timed_vector(space, objective.timing, values),
        n_lengths=space.n_free - n_untimed,
        converged=summit.converged,
        n_starts=optimum.n_starts,
        n_agreeing=optimum.n_agreeing,
        at_bounds=tuple(at_bounds(space, objective.tree, values)),
        n_counted=objective.chains[0].n_counted * (len(objective.chains) if has_own else 1),
        partitions=tuple(_partition(objective, values, i) for i in range(len(data.parts))),
        ages=objective.timing.ages(values),
    )


def _partition(objective: SiteObjective, values: Values, partition: int) -> PartitionFit:
    chain, own = objective.chains[partition], objective.own_values(values, partition)
    rates, frequencies = chain.at(own)
    rate = float(values[PARTITION_RATES][partition - 1]) if partition else 1.0
    return PartitionFit(
        rate, own, chain.matrix(rates), frequencies, *objective.model.rate_classes(own)
    )


def _general_fit(data: SiteData, setting: Setting, model: ChainModel) -> SiteFit:
    fit = fit_general(
        data.alignment, setting.tree, model.family, data.workspace, data.options.compression
    )
    return SiteFit(
        model=model,
        setting=setting,
        log_likelihood=fit.log_likelihood,
        by_site=fit.by_site,
        values=fit.values,
        estimated=tuple(fit.values),
        vector=fit.vector,
        n_lengths=0,
        converged=fit.converged,
        n_starts=len(fit.ends),
        n_agreeing=sum(end > max(fit.ends) - AGREEMENT for end in fit.ends),
    )


def _check_possible(data: SiteData, model: ChainModel, by_site: np.ndarray) -> None:
    impossible = data.alignment.columns[is_impossible(by_site)]
    if len(impossible) and model.amino_acids and data.options.timing not in ("fix", "scale"):
        raise InputError(
            f"{data.alignment.source}: column {impossible[0] + 1} cannot arise under {model.name}. "
            "One of its amino acids has a frequency of 0, or no chain of possible changes through "
            "amino acids that occur joins them. Choose another model or matrix."
        )
    if len(impossible):
        raise InputError(
            f"{data.alignment.source}: column {impossible[0] + 1} cannot arise under this model. "
            "Its sequences differ, but are joined by branches fixed at length 0, or by changes "
            "whose rate is fixed at 0. Use fix_blength = 1, or estimate the rate."
        )
