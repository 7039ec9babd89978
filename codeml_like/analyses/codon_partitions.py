"""M0 on partitions that differ in rate, and perhaps in more (Yang & Swanson 2002)."""

from collections.abc import Callable

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.sites import Alphabet, SiteAlignment
from ..data.tree import Tree
from ..engine.autodiff import Number, join
from ..engine.parameters import Values
from ..engine.workspace import Workspace
from ..models.catalogue import ModelChoice
from ..models.chains import Chain, ChainModel
from ..models.codon_matrix import CodonMatrix
from ..models.site import OneRatio
from .composition import CATEGORIES, site_categories
from .job import Job
from .results import Fit, Setting
from .rough_lengths import base_changes
from .site_fits import describe
from .site_job import SiteOptions
from .site_objective import PARTITION_RATES, SiteData, SiteObjective
from .site_search import best_optimum, starting_lengths
from .vectors import VectorReader, frozen_optimum
lazy from .ancestors import partition_rates, read_codons
lazy from .standard_errors import site_errors


class _CodonChain(Chain):
    def __init__(self, matrix: CodonMatrix, fixed_omega: float | None) -> None:
        self.codons, self.space = matrix, matrix.space
        self.rate_parameters = (*matrix.parameters, *OneRatio(fixed_omega).parameters)

    def unscaled(self, values: Values) -> tuple[Number, Number]:
        rates = self.codons.rates(values).at(join(values["omega"]))
        return rates.reshape(-1), self.codons.frequencies


class CodonData(SiteData):
    def __init__(
        self, job: Job, alignment: CodonAlignment, choice: ModelChoice, workspace: Workspace
    ) -> None:
        # Codons have no one-letter names, and the likelihood needs none.
        alphabet = Alphabet("", "", alignment.compatible)
        sites = SiteAlignment(
            *alignment[:2], alphabet, alignment.codons, alignment.columns, alignment.partitions
        )
        options = SiteOptions(
            job.tree_lengths,
            job.own_frequencies,
            job.own_parameters,
            job.own_shapes,
            job.compression,
        )
        super().__init__(sites, options, workspace)
        self._codons, pooled = alignment, CodonMatrix(job.matrix, alignment, alignment.codons)
        self._chains = [
            _CodonChain(
                CodonMatrix(job.matrix, alignment, alignment.codons[:, part.sites])
                if job.own_frequencies
                else pooled,
                # Among several omegas, fix_omega holds the last.
                None if job.own_parameters and part is not self.parts[-1] else choice.fixed_omega,
            )
            for part in self.parts
        ]

    def changes(self, tree: Tree) -> np.ndarray:
        return np.array([base_changes(part.patterns, tree, self._codons) for part in self.parts])

    def chains(self, model: ChainModel) -> list[Chain]:
        return list(self._chains)

    def starts(self, objective: SiteObjective) -> list[Values]:
        own = [{**c.codons.start(2.5), "omega": 0.25, "shape": 1.0} for c in self._chains]
        rest = objective.joined_values(own) | {PARTITION_RATES: objective.rough_rates[1:]}
        by_lengths = starting_lengths(objective, objective.rough_lengths)
        return [objective.timing.nearest(lengths) | rest for lengths in by_lengths]


def fit_partitions(
    job: Job,
    alignment: CodonAlignment,
    setting: Setting,
    workspace: Workspace,
    vectors: VectorReader | None,
    progress: Callable[[str], None],
) -> Fit:
    """For a job whose one model is M0, with or without gamma rates."""
    (choice,) = job.models
    progress(choice.name)
    data, tree = CodonData(job, alignment, choice, workspace), setting.tree
    model = ChainModel("M0", choice.n_classes or 0, fixed_shape=choice.fixed_shape)
    objective = SiteObjective(data, tree, model)
    given = [vectors.read(objective.space, choice.name, timing=objective.timing)] if vectors else []
    if vectors and vectors.is_frozen:
        optimum = frozen_optimum(objective, given[0])
    else:
        optimum = best_optimum(objective, data.starts(objective) + given)
    found = describe(objective, setting, optimum)
    first = found.partitions[0]
    shared = {name: x for name, x in found._asdict().items() if name in Fit._fields}
    shared["model"] = choice.on(tree)
    fit = Fit(
        **shared,
        idle=(),
        weights=first.class_weights,
        omegas=np.full((model.n_classes, 1), first.values["omega"]),
        speeds=first.class_rates if model.n_gamma else None,
        rate_variation=None,
        divergence=None,
        hit_shares=None,
        by_category=np.bincount(site_categories(alignment), found.by_site, len(CATEGORIES)),
    )
    return _with_extras(job, alignment, objective, fit)


def _with_extras(job: Job, alignment: CodonAlignment, objective: SiteObjective, fit: Fit) -> Fit:
    data, tree, values = objective.data, objective.tree, fit.values
    if job.standard_errors:
        covariance, expansion = site_errors(objective, values)
        fit = fit._replace(covariance=covariance)
        if job.standard_errors > 1:
            fit = fit._replace(expansion=expansion)
    if job.ancestors:
        parts, in_full = objective.parts(values), job.ancestors > 1
        found = read_codons(parts, data.of_site, tree, data.workspace, values, alignment, in_full)
        rates = partition_rates(objective, values, found) if objective.model.n_gamma else None
        fit = fit._replace(ancestors=found._replace(rates=rates))
    return fit
