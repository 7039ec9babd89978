"""Ancestral sequences (Yang, Kumar & Nei 1995; Pupko et al. 2000), and the rates of sites."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data.genetic_code import AMINO_ACIDS, GeneticCode, genetic_code
from ..data.sites import SiteAlignment
from ..data.tree import Tree
from ..engine.joint import can_rank, ranked_assignments
from ..engine.marginals import Marginals, count_inner
from ..engine.parameters import LENGTHS, Values
from ..engine.patterns import Patterns
from ..engine.process import Process
from ..engine.workspace import Workspace
from .ancestral_changes import Changes, CodonChanges, codon_changes, find_changes
from .composition import states_of
lazy from ..data.alignment import CodonAlignment
lazy from .gene import Objective
lazy from .site_objective import SiteObjective

_NODES_AT_ONCE = 32


class Best(NamedTuple):
    """The likeliest state of each inner node, from the root on, in each column."""

    states: np.ndarray  # (n_inner, n_columns) uint8
    probabilities: np.ndarray  # float32


class Joint(NamedTuple):
    """Assignments to all inner nodes: pattern by pattern, and within a pattern from the best."""

    starts: np.ndarray  # (n_patterns + 1,), each pattern's first row
    states: np.ndarray  # (n_rows, n_inner) uint8
    probabilities: np.ndarray  # (n_rows,)


class Rates(NamedTuple):
    """Posterior rates, against the mean of each site's partition."""

    means: np.ndarray  # (n_patterns,)
    mean: float  # of those, over the sites
    variance: float
    accuracy: float | None  # their expected correlation with the true rates; in one partition


class Coding(NamedTuple):
    code: GeneticCode
    amino_acids: Best  # by pattern under a codon model, and otherwise by row of `triplets`
    changes: CodonChanges
    triplets: np.ndarray | None = None  # (n_codon_sites, 3), sites of a nucleotide alignment
    codon_support: np.ndarray | None = None  # the probabilities of the best codons' amino acids


class Ancestors(NamedTuple):
    """The patterns run through the partitions in turn."""

    codes: np.ndarray  # (n_tips, n_patterns)
    counts: np.ndarray  # (n_patterns,)
    of_site: np.ndarray  # (n_sites,)
    class_posteriors: np.ndarray  # (n_classes, n_patterns)
    marginal: Best  # by pattern
    site_accuracy: np.ndarray  # (n_inner,), the mean probability of the best state
    sequence_accuracy: np.ndarray  # (n_inner,), their product
    changes: Changes
    joint: Joint | None  # for a single class, with two or more inner nodes
    distributions: np.ndarray | None  # (n_inner, n_states, n_patterns) float32, if asked for
    coding: Coding | None = None
    rates: Rates | None = None


def site_ancestors(
    objective: SiteObjective, values: Values, code: int | None = None, in_full: bool = True
) -> Ancestors:
    """With a genetic `code`, bases are also read as codons. `in_full` keeps the distributions."""
    data, tree = objective.data, objective.tree
    parts = objective.parts(values)
    found, _ = reconstruct(parts, data.of_site, tree, data.workspace, in_full or code is not None)
    if code is not None:
        lengths = objective.timing.lengths(values)
        coding = _read_as_codons(found, data.alignment, tree, lengths, genetic_code(code))
        found = found._replace(coding=coding)
    return found._replace(
        distributions=found.distributions if in_full else None,
        rates=partition_rates(objective, values, found) if objective.model.n_classes > 1 else None,
    )


def codon_ancestors(
    objective: Objective, values: Values, alignment: CodonAlignment, in_full: bool = False
) -> Ancestors:
    gene, model = objective.gene, objective.model
    parts, of_site = [(gene.patterns, objective.process(values))], gene.patterns.of_site
    found = read_codons(parts, of_site, gene.tree, gene.workspace, values, alignment, in_full)
    if model.n_classes == 1 or model.has_site_classes:
        return found
    means = objective.mixture(values).speeds @ found.class_posteriors
    return found._replace(rates=_summarised(means, found, values, True))


def read_codons(
    parts: Sequence[tuple[Patterns, Process]],
    of_site: np.ndarray,
    tree: Tree,
    workspace: Workspace,
    values: Values,
    alignment: CodonAlignment,
    in_full: bool,
) -> Ancestors:
    code = alignment.code
    found, translated = reconstruct(parts, of_site, tree, workspace, in_full, code)
    assert translated is not None
    codons = np.concatenate([states_of(alignment), found.marginal.states[:, of_site].view(np.int8)])
    changes = codon_changes(tree, values[LENGTHS], code, codons)
    return found._replace(coding=Coding(code, translated[0], changes, None, translated[1]))


def reconstruct(
    parts: Sequence[tuple[Patterns, Process]],
    of_site: np.ndarray,
    tree: Tree,
    workspace: Workspace,
    in_full: bool = False,
    code: GeneticCode | None = None,
) -> tuple[Ancestors, tuple[Best, np.ndarray] | None]:
    """If the states are the codons of a `code`, also `Coding.amino_acids` and `codon_support`."""
    codes = np.concatenate([patterns.codes for patterns, _ in parts], axis=1)
    counts = np.concatenate([patterns.counts for patterns, _ in parts])
    compatible, n_inner = parts[0][0].compatible, count_inner(tree)
    shape = (n_inner, len(counts))
    best, totals = _room_for_best(shape), np.zeros((2, n_inner))
    full = np.empty((n_inner, compatible.shape[1], len(counts)), np.float32) if in_full else None
    translated = (_room_for_best(shape), np.empty(shape, np.float32)) if code else None
    has_joint = n_inner > 1 and all(can_rank(process) for _, process in parts)
    shares, ranked, first = [], [], 0
    for patterns, process in parts:
        marginals, by_pattern = Marginals(patterns, tree, process, workspace), []
        for block in marginals.blocks:
            logs, own_shares = marginals.ascend(block)
            by_pattern.append(logs)
            shares.append(own_shares)
            columns = slice(first + block.start, first + block.stop)
            by_node = marginals.states(own_shares)
            for node in range(0, n_inner, _NODES_AT_ONCE):
                nodes = slice(node, min(node + _NODES_AT_ONCE, n_inner))
                posteriors = np.array([next(by_node) for _ in range(node, nodes.stop)])
                top = _keep_best(best, (nodes, columns), posteriors)
                logs, own_counts = np.log(top), counts[columns]
                totals[0, nodes] += top @ own_counts
                totals[1, nodes] += logs @ own_counts
                if full is not None:
                    full[nodes, :, columns] = posteriors
                if code and translated:
                    summed = _translation(code) @ posteriors
                    _keep_best(translated[0], (nodes, columns), summed)
                    states = best.states[nodes, None, columns]
                    own = code.amino_acid_numbers[states]
                    translated[1][nodes, columns] = np.take_along_axis(summed, own, 1)[:, 0]
        if has_joint:
            logs = np.concatenate(by_pattern)
            ranked += list(ranked_assignments(patterns, tree, process, logs, workspace))
        first += patterns.n_patterns
    found = Ancestors(
        codes=codes,
        counts=counts,
        of_site=of_site,
        class_posteriors=np.concatenate(shares, axis=1),
        marginal=best,
        site_accuracy=totals[0] / counts.sum(),
        sequence_accuracy=np.exp(totals[1]),
        changes=find_changes(tree, codes, compatible, best.states, of_site),
        joint=_joint(ranked) if has_joint else None,
        distributions=full,
    )
    return found, translated


def _room_for_best(shape: tuple[int, int]) -> Best:
    return Best(np.empty(shape, np.uint8), np.empty(shape, np.float32))


def _keep_best(best: Best, place: tuple[slice, slice] | int, posteriors: np.ndarray) -> np.ndarray:
    """States run along the last axis but one. Of those equal but for rounding, the first wins."""
    top = posteriors.max(axis=-2)
    best.states[place] = (posteriors >= top[..., None, :] * (1 - 1e-12)).argmax(axis=-2)
    best.probabilities[place] = top
    return top


def _translation(code: GeneticCode) -> np.ndarray:
    return 1.0 * (np.arange(len(AMINO_ACIDS))[:, None] == code.amino_acid_numbers)


def _joint(ranked: list[tuple[np.ndarray, np.ndarray]]) -> Joint:
    states, probabilities = zip(*ranked, strict=True)
    starts = np.cumsum([0, *map(len, states)])
    return Joint(starts, np.concatenate(states), np.concatenate(probabilities))


def partition_rates(objective: SiteObjective, values: Values, found: Ancestors) -> Rates:
    model, parts, means = objective.model, objective.data.parts, np.empty(len(found.counts))
    for partition, part in enumerate(parts):
        own, patterns = objective.own_values(values, partition), found.of_site[part.sites]
        means[patterns] = model.rate_classes(own)[1] @ found.class_posteriors[:, patterns]
    return _summarised(means, found, own, len(parts) == 1)


def _summarised(means: np.ndarray, found: Ancestors, own: Values, is_whole: bool) -> Rates:
    by_site = means[found.of_site]
    # That of the continuous distribution, as in PAML.
    prior_variance = (1 + 1 / own.get("shape", np.inf)) / (1 - own.get("p_invariant", 0)) - 1
    accuracy = float(np.sqrt(by_site.var() / prior_variance)) if prior_variance > 0 else 0.0
    return Rates(means, by_site.mean(), by_site.var(), accuracy if is_whole else None)


def _read_as_codons(
    found: Ancestors, alignment: SiteAlignment, tree: Tree, lengths: np.ndarray, code: GeneticCode
) -> Coding | None:
    """Uses the codons whose three columns are all analysed; None if there are none."""
    columns = alignment.columns
    starts = np.flatnonzero((columns[:-2] % 3 == 0) & (columns[2:] == columns[:-2] + 2))
    if not len(starts) or found.distributions is None:
        return None
    triplets = starts[:, None] + np.arange(3)
    patterns, translation = found.of_site[triplets.T], _translation(code)
    amino_acids = _room_for_best((count_inner(tree), len(starts)))
    for node, bases in enumerate(found.distributions):
        # The floor leaves the nearest sense codons when a stop codon is certain.
        own = [bases[:, at].astype(float) + 1e-30 for at in patterns]
        by_position = [own[i][code.bases[:, i]] for i in range(3)]
        summed = translation @ np.prod(by_position, axis=0)
        _keep_best(amino_acids, node, summed / summed.sum(axis=0))

    tips = alignment.states[:, triplets.T]
    bases = np.concatenate([tips, found.marginal.states[:, patterns].view(np.int8)])
    states = np.full((5, 5, 5), -1, np.int8)  # the last index, -1, stands for no base
    states[tuple(code.bases.T)] = range(code.n_states)
    codons = states[bases[:, 0], bases[:, 1], bases[:, 2]]
    return Coding(code, amino_acids, codon_changes(tree, lengths, code, codons), triplets)
