"""Making the mutation-selection generator resemble a given gene."""

from collections.abc import Callable, Sequence

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.parameters import LENGTHS, Values
from ..engine.workspace import Workspace
from ..models.codon_matrix import CodonMatrix, MatrixOptions
from ..models.mutation_selection import Landscapes, Mutation
from .composition import Composition, composition, correlation, states_of
from .first_guess import first_guess
from .gene import make_gene
from .generators import FitnessGenerator, as_alignment, with_gaps
from .job import Simulation
from .results import Fit, OneRatioSummary
from .search import Search

_SITES = 3000  # in each trial draw
_ROUNDS = 6
_BISECTIONS = 7
_OFFSET_STEPS, _OFFSET_GAIN = 4, 0.15
_ALIKE = 0.95  # offsets spoil which amino acids share a column, so they stop at this correlation
_CLOSE = 0.03  # in the logarithm of the synonymous tree length
_EDGE = 0.01  # the beta distribution needs some weight at both ends


def generating_values(fits: Sequence[Fit], one_ratio: Values) -> Values:
    """Those of the best fit that has no process which the generator lacks."""
    plain = [
        fit
        for fit in fits
        if fit.model.layout.shape[1] == 1
        and not (fit.model.has_multiple_hits or fit.model.has_speeds or fit.model.is_blended)
    ]
    return min(plain, key=lambda fit: fit.aic).values if plain else one_ratio


def fitness_generator(
    options: Simulation,
    matrix: MatrixOptions,
    alignment: CodonAlignment,
    tree: Tree,
    values: Values,
) -> FitnessGenerator:
    """With the published constants, and the kappa and branch lengths of `values`."""
    mutation = CodonMatrix(matrix, alignment, alignment.codons)
    real = composition(alignment.code, states_of(alignment))
    landscapes = Landscapes(real.amino_acids / real.amino_acids.sum(), real.pairs)
    return FitnessGenerator(
        tree,
        values[LENGTHS],
        Mutation(alignment.code, mutation.space, mutation.rates(values), mutation.frequencies),
        landscapes if options.fitnesses is None else options.fitnesses,
        constant_omegas=options.generator == "site-omega",
        as_in_2019=options.stringency == "published-2019",
    )


def adapt(
    generator: FitnessGenerator,
    matrix: MatrixOptions,
    alignment: CodonAlignment,
    seed: int,
    keep_lengths: bool,
) -> FitnessGenerator:
    """Match the amino-acid frequencies, the share of columns with several amino acids, and M0's
    synonymous tree length.
    """
    real = states_of(alignment)
    counts = composition(alignment.code, real)
    workspace = Workspace()
    # Whole copies, so that the gaps weigh as they do in the gene.
    n_sites = alignment.n_sites * max(1, round(_SITES / alignment.n_sites))

    def trial(candidate: FitnessGenerator) -> np.ndarray:
        return with_gaps(candidate.draw(n_sites, np.random.default_rng(seed)).states, real < 0)

    def counted(landscapes: Landscapes) -> Composition:
        return composition(alignment.code, trial(generator._replace(fitnesses=landscapes)))

    def fitted(states: np.ndarray) -> OneRatioSummary:
        own = as_alignment(alignment, states)
        gene = make_gene(own, generator.tree, matrix, workspace)
        return Search(gene, [first_guess(gene)], exact_baseline=False).one_ratio_summary()

    target = fitted(real).synonymous_length
    tried: list[tuple[float, FitnessGenerator]] = []
    step, response = 0.0, 1.0
    for _ in range(_ROUNDS):
        if isinstance(generator.fitnesses, Landscapes):
            generator = generator._replace(fitnesses=_matched(generator.fitnesses, counts, counted))
        if keep_lengths:
            return generator
        excess = float(np.log(fitted(trial(generator)).synonymous_length / target))
        if tried:
            # Near saturation the estimate grows much faster than the lengths.
            response = float(np.clip((excess - tried[-1][0]) / step, 1, 5))
        tried.append((excess, generator))
        if abs(excess) < _CLOSE:
            break
        step = float(np.clip(-excess / response, -1, 1))
        generator = generator._replace(lengths=generator.lengths * np.exp(step))
    return min(tried, key=lambda attempt: abs(attempt[0]))[1]


def _matched(
    landscapes: Landscapes, real: Composition, counted: Callable[[Landscapes], Composition]
) -> Landscapes:
    def log_shares(counts: Composition) -> np.ndarray:
        return np.log(counts.amino_acids / counts.amino_acids.sum() + 0.005)

    for _ in range(_OFFSET_STEPS):
        simulated = counted(landscapes)
        if correlation(real.amino_acids, simulated.amino_acids) > _ALIKE:
            break
        shortage = log_shares(real) - log_shares(simulated)
        landscapes = landscapes._replace(offsets=landscapes.offsets + _OFFSET_GAIN * shortage)
    low, high = -1.0, 2.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        landscapes = _at_stringency(landscapes, middle)
        is_too_varied = counted(landscapes).varied_share > real.varied_share
        low, high = (middle, high) if is_too_varied else (low, middle)
    return landscapes


def _at_stringency(landscapes: Landscapes, level: float) -> Landscapes:
    """From -1, neutral, to 2. Between 0 and 1 only the share of stringent sites changes."""
    strength = 1 + level if level < 0 else 16 ** max(level - 1, 0)
    return landscapes._replace(stringent_share=min(max(level, _EDGE), 1 - _EDGE), strength=strength)
