"""Maximum-likelihood dN and dS for every pair of sequences (Goldman & Yang 1994)."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.messages import Warn, counted, listed, listed_names
from ..data.tree import Tree
from ..engine.curvature import Curvature
from ..engine.likelihood import is_impossible
from ..engine.optimiser import Climb
from ..engine.parameters import LENGTHS, Parameter
from ..engine.patterns import find_patterns
from ..engine.workspace import Workspace
from ..models.base import ratio
from ..models.clocks import MAX_LENGTH, Timing
from ..models.codon_matrix import CodonMatrix
from ..models.site import OneRatio
from .divergence import divergence
from .first_guess import first_guess
from .gene import Gene, Objective
from .job import Job
from .pair_results import PairFit, Pairs
from .rough_lengths import rough_lengths
from .support import SATURATED_DS
from .vectors import to_vector

# The first sequence sits at the root, on a branch of length 0. The bounds are codeml's for pairs.
_TREE = Tree("", 2, np.array([2, 2]), np.array([0, 1]), np.zeros(2, np.intp), None)
_LENGTHS = Parameter(LENGTHS, np.array([0, 1e-5]), np.array([0, MAX_LENGTH]), 2)
_OMEGA = ratio("omega", 0.001, 99.0)
_LOWEST_EXCHANGE = {"kappa": 0.4, "exchangeabilities": 0.01}
_LOG_FLOOR = float(np.log(1e-80))


def fit_pairs(
    job: Job, alignment: CodonAlignment, warn: Warn, progress: Callable[[str], None]
) -> Pairs:
    model = OneRatio()
    model.parameters = (_OMEGA,)
    model.fix_last_omega(job.models[0].fixed_omega)
    workspace, names = Workspace(), alignment.names
    pairs, unreachable = [], []
    for first in range(1, len(names)):
        progress(f"pairs of sequence {first + 1} of {len(names)}")
        for second in range(first):
            codons = alignment.codons[[first, second]]
            matrix = CodonMatrix(job.matrix, alignment, codons)
            if job.matrix.fixed_kappa is None:
                lowest = _LOWEST_EXCHANGE[matrix.parameters[0].name]
                matrix.parameters = (matrix.parameters[0]._replace(lower=lowest),)
            patterns = find_patterns(codons, alignment.compatible, job.compression)
            rough = np.array([0, rough_lengths(patterns, _TREE, alignment).sum()])
            gene = Gene(patterns, _TREE, matrix, Timing(_LENGTHS, rough), workspace)
            objective = Objective(gene, model)
            guess = first_guess(gene)
            curvature = Curvature(objective.space, patterns.counts)
            summit = Climb(objective.evaluate, objective.space, curvature, guess).run()

            impossible = is_impossible(summit.by_pattern)
            if impossible.any():
                unreachable.append(f"{names[first]} with {names[second]}")
            total = float(patterns.counts @ np.where(impossible, _LOG_FLOOR, summit.by_pattern))
            values = summit.values
            distance = divergence(
                matrix.rates(values), values["omega"], values[LENGTHS][1], alignment.n_sites
            )
            vector = to_vector(objective.space, values)
            pairs.append(PairFit(first, second, total, values, vector, summit.converged, distance))
    if unreachable:
        warn(
            f"{alignment.source}: in {listed(unreachable)}, some codons cannot change into each "
            "other, because the codons between them have frequency 0. The estimates leave those "
            "sites out. CodonFreq = 2 avoids this."
        )
    for problem in pair_warnings(alignment, pairs):
        warn(problem)
    return pairs


def pair_warnings(alignment: CodonAlignment, pairs: Sequence[PairFit]) -> Iterator[str]:
    for problem, chosen in (
        ("did not converge", [pair for pair in pairs if not pair.converged]),
        (
            f"are saturated, with dS above {SATURATED_DS:g}",
            [pair for pair in pairs if pair.divergence.ds > SATURATED_DS],
        ),
    ):
        if chosen:
            names = [f"{alignment.names[p.first]} with {alignment.names[p.second]}" for p in chosen]
            yield f"Some pairs {problem} ({counted(len(chosen), 'pair')}): {listed_names(names)}."
