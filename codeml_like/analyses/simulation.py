"""Choosing the generator of a job, and drawing alignments from it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..engine.parameters import Values
from ..engine.workspace import Workspace
from ..models.base import CodonModel
from .adaptation import adapt, fitness_generator, generating_values
from .gene import Gene, Objective, make_gene
from .generators import Draw, FitnessGenerator, Generator, ModelGenerator
from .job import Job
from .results import Fit
from .tree_fits import TreeFits


def model_generator(gene: Gene, model: CodonModel, values: Values) -> ModelGenerator:
    process = Objective(gene, model).process(values)
    names = [str(number + 1) for number in range(len(process.weights))]
    if model.has_switching:
        names[-1] = "switching"
    return ModelGenerator(gene.tree, process, tuple(names))


def gene_generator(job: Job, fitter: TreeFits, fits: Sequence[Fit]) -> FitnessGenerator:
    """Mutation and selection like those of the gene that `fits` were made on."""
    values = generating_values(fits, fitter.search.baseline.values)
    generator = fitness_generator(
        job.simulation, job.matrix.for_mutation, fitter.alignment, fitter.gene.tree, values
    )
    if job.simulation.stringency != "fitted":
        return generator
    # Fixed lengths are the user's choice for a simulation, but only a constraint on a test's fits.
    keep_lengths = job.tree_lengths == "fix" and not job.simulation.analyses
    return adapt(generator, job.matrix, fitter.alignment, job.seed, keep_lengths)


def job_generator(job: Job, progress: Callable[[str], None]) -> Generator:
    """For a job with one alignment, one tree and one model, fitted unless its values are given."""
    (alignment, (tree,)), options = job.datasets[0][:2], job.simulation
    is_model = options.generator == "null"
    if options.values is not None:
        if is_model:
            gene = make_gene(alignment, tree, job.matrix, Workspace())
            return model_generator(gene, job.models[0].on(tree), options.values)
        mutation = job.matrix if job.matrix.frequencies == "Fequal" else job.matrix.for_mutation
        return fitness_generator(options, mutation, alignment, tree, options.values)
    fitter = TreeFits(job, alignment, tree, Workspace(job.threads))
    fits = fitter.run(progress=progress, with_posteriors=False)[0]
    if is_model:
        return model_generator(fitter.gene, fits[0].model, fits[0].values)
    progress("adapting the generator")
    return gene_generator(job, fitter, fits)


def draws(job: Job, generator: Generator, progress: Callable[[str], None]) -> Iterator[Draw]:
    options = job.simulation
    n_sites = options.n_sites or job.datasets[0].alignment.n_sites
    for number in range(options.replicates or 1):
        progress(f"alignment {number + 1}")
        yield generator.draw(n_sites, np.random.default_rng([job.seed, number]))
