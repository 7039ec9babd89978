"""The likelihood of a model whose sites share a rate matrix, in one partition or several."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data.sites import SiteAlignment
from ..data.tree import Tree
from ..engine.autodiff import Number, plain
from ..engine.likelihood import Evaluation, Likelihood
from ..engine.parameters import Parameter, Space, Values
from ..engine.parsimony import branch_changes
from ..engine.patterns import Patterns, find_patterns
from ..engine.process import Classes, Process
from ..engine.workspace import DOUBLE, Precision, Workspace
from ..models.chains import Chain, ChainModel
from ..models.clocks import choose_timing
from ..models.frequencies import SiteFrequencies, site_frequencies
from ..models.nucleotide import nucleotide_chain
from .ratio_tests import saturated_log_likelihood
from .rough_lengths import corrected_lengths
from .site_job import SiteOptions
lazy from ..models.amino_acid import amino_acid_chain

PARTITION_RATES = "partition_rates"


class Part(NamedTuple):
    sites: np.ndarray  # of the alignment
    patterns: Patterns


class SiteData:
    """All that the models and trees fitted to one alignment have in common."""

    def __init__(
        self, alignment: SiteAlignment, options: SiteOptions, workspace: Workspace
    ) -> None:
        self.alignment = alignment
        self.options = options
        self.workspace = workspace
        self.parts: list[Part] = []
        self.of_site = np.empty(alignment.n_sites, dtype=np.intp)  # among all parts' patterns
        n_before = 0
        for partition in range(alignment.n_partitions):
            sites = np.flatnonzero(alignment.partitions == partition)
            codes = alignment.codes if alignment.n_partitions == 1 else alignment.codes[:, sites]
            patterns = find_patterns(codes, alignment.compatible, options.compression)
            self.parts.append(Part(sites, patterns))
            self.of_site[sites] = n_before + patterns.of_site
            n_before += patterns.n_patterns
        self.counts = np.concatenate([part.patterns.counts for part in self.parts])

    @cached_property
    def frequencies(self) -> SiteFrequencies:
        return site_frequencies([part.patterns for part in self.parts])

    def saturated_log_likelihood(self) -> float:
        alignment = self.alignment
        return saturated_log_likelihood(alignment.codes, alignment.compatible, alignment.partitions)

    def changes(self, tree: Tree) -> np.ndarray:
        """By parsimony, (n_partitions, n_branches)."""
        sets = self.alignment.compatible
        return np.array([branch_changes(part.patterns, tree, sets) for part in self.parts])

    def chains(self, model: ChainModel) -> list[Chain]:
        by_partition, pooled = self.frequencies[1:]
        own = by_partition if self.options.own_frequencies else [pooled] * len(self.parts)
        if model.amino_acids:
            return [amino_acid_chain(model, observed) for observed in own]
        return [nucleotide_chain(model, observed) for observed in own]


class SiteObjective:
    """lnL as a function of the values of one model on one tree.

    A parameter of which each partition has its own is named with its number, as in kappa_2.
    """

    def __init__(self, data: SiteData, tree: Tree, model: ChainModel) -> None:
        self.data, self.tree, self.model, self.counts = data, tree, model, data.counts
        self.chains = chains = data.chains(model)
        options, n_parts = data.options, len(chains)
        self._names: list[dict[str, str]] = [{} for _ in chains]
        self.timing = choose_timing(tree, options.timing, self.rough_lengths)
        rates = Parameter(PARTITION_RATES, 1e-4, 999.0, n_parts - 1, midpoint=1.0)
        self.untimed = [
            *[rates] * (n_parts > 1),
            *self._declare([chain.rate_parameters for chain in chains], options.own_parameters),
            *self._declare([c.frequency_parameters for c in chains], options.own_frequencies),
            *self._declare([model.rate_parameters] * n_parts, options.own_shapes),
        ]
        self.space = Space([*self.timing.parameters, *self.untimed])
        self._clocks = np.arange(model.n_classes * tree.n_branches).reshape(model.n_classes, -1)
        self._matrices = 0 * self._clocks
        self._likelihoods: list[Likelihood] = []

    @cached_property
    def rough_rates(self) -> np.ndarray:
        """Of the partitions against the first."""
        rates = (self._changes.sum(axis=1) + 1) / [len(part.sites) for part in self.data.parts]
        return rates / rates[0]

    @cached_property
    def rough_lengths(self) -> np.ndarray:
        n_sites = self.rough_rates @ [len(part.sites) for part in self.data.parts]
        return corrected_lengths(self._changes.sum(axis=0), n_sites)

    @cached_property
    def _changes(self) -> np.ndarray:
        return self.data.changes(self.tree)

    def own_values(self, values: Values, partition: int) -> Values:
        """Those of one partition's matrix and rates, by their plain names."""
        return {name: values[full] for name, full in self._names[partition].items()}

    def joined_values(self, by_partition: Sequence[Values]) -> Values:
        """The reverse of `own_values`. A parameter that is shared takes the mean."""
        found: dict[str, list[Number]] = {}
        for names, own in zip(self._names, by_partition, strict=True):
            for name, full in names.items():
                found.setdefault(full, []).append(own[name])
        return {name: np.mean(each, axis=0) for name, each in found.items()}

    def processes(self, values: Values) -> list[Process]:
        """One for each of the data's parts."""
        lengths, processes = self.timing.lengths(values), []
        for partition, chain in enumerate(self.chains):
            own = self.own_values(values, partition)
            rates, frequencies = chain.at(own)
            if partition:
                rates = rates * values[PARTITION_RATES][partition - 1]
            weights, times = np.ones(1), lengths
            if self.model.n_classes > 1:
                weights, speeds = self.model.rate_classes(own)
                times = (speeds.reshape(-1, 1) * lengths).reshape(-1)
            classes = Classes(
                chain.space, self._matrices, self._clocks, rates.reshape(1, -1), times, frequencies
            )
            processes.append(Process(weights, (classes,), chain.is_reversible))
        return processes

    def parts(self, values: Values) -> list[tuple[Patterns, Process]]:
        patterns = [part.patterns for part in self.data.parts]
        return list(zip(patterns, self.processes(values), strict=True))

    def evaluate(self, values: Values, precision: Precision = DOUBLE) -> Evaluation:
        """The patterns run through the parts in turn."""
        processes, data = self.processes(values), self.data
        if not self._likelihoods:
            self._likelihoods = [
                Likelihood(part.patterns, self.tree, process, data.workspace)
                for part, process in zip(data.parts, processes, strict=True)
            ]
        first, *others = (
            likelihood.evaluate(process, precision)
            for likelihood, process in zip(self._likelihoods, processes, strict=True)
        )
        if not others:
            return first
        total = sum((other.log_likelihood for other in others), first.log_likelihood)
        return Evaluation(total, np.concatenate([e.by_pattern for e in (first, *others)]))

    def with_lengths(self, values: Values) -> Values:
        return {**values, self.timing.parameters[0].name: plain(self.timing.lengths(values))}

    def release(self) -> None:
        """Let go of the plans of the likelihood, which are large and quick to make again."""
        self._likelihoods = []

    def _declare(
        self, by_partition: Sequence[Sequence[Parameter]], is_own: bool
    ) -> list[Parameter]:
        declared = {}
        for partition, parameters in enumerate(by_partition):
            suffix = f"_{partition + 1}" if is_own and len(by_partition) > 1 else ""
            for parameter in parameters:
                name = self._names[partition][parameter.name] = parameter.name + suffix
                declared[name] = parameter._replace(name=name)
        return list(declared.values())
