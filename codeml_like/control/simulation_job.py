"""The job of `pycodeml simulate`: one alignment, one tree, and one model or fitnesses."""

from ..analyses.job import Job
from ..data.limits import check_alignment_size, check_limit
from ..data.messages import Warn
from ..engine.parameters import LENGTHS
from ..models.codon_matrix import HIT_RATES, CodonMatrix
from . import simulation_keys
from .codon_checks import check_against_data
from .datasets import DatasetReader
from .paths import NamedFile
from .syntax import Settings

_LONGEST = 1000


def simulation_job(
    settings: Settings, job: Job, reader: DatasetReader, fitnesses: NamedFile | None, warn: Warn
) -> Job:
    """From a job without its data."""
    has_seqfile = bool(settings.text("seqfile"))
    options = simulation_keys.simulate_options(settings, fitnesses)
    job = job._replace(tests=(), simulation=options)
    if job.pairwise or job.search or job.each_foreground:
        key = "foreground" if job.each_foreground else "runmode"
        raise settings.error(key, "a simulation needs one tree with one set of labels.")
    if options.generator == "null" and len(job.models) > 1:
        key = "models" if "models" in settings else "NSsites"
        raise settings.error(key, "name the one model to simulate from.")
    is_specified = "parameters" in settings or not has_seqfile
    if options.generator != "null" and all(choice.multiple_hits for choice in job.models):
        raise settings.error("models", f"{options.generator} makes only single changes.")
    if is_specified:
        if job.given:
            raise settings.error("parameters", f"{job.given.source} gives values too. Remove it.")
        job = job._replace(tree_lengths="fix")
    if not has_seqfile:
        if options.generator != "null" and options.fitnesses is None:
            raise settings.error(
                "seqfile", "fitnesses are drawn to resemble an alignment. Name one."
            )
        if job.matrix.frequencies != "Fequal":
            raise settings.error("CodonFreq", "without a seqfile to count them in, set this to 0.")
        if options.n_sites is None:
            raise settings.error("codons", "say how long the sequences are to be.")
    read = reader.read if has_seqfile else reader.read_tree_alone
    job = job._replace(datasets=read(job))
    check_against_data(settings, job, warn)
    alignment, trees = job.datasets[0][:2]
    if len(job.datasets) > 1 or len(trees) > 1:
        key = "treefile" if len(trees) > 1 else "ndata"
        raise settings.error(key, "a simulation takes one tree and one data set.")
    check_alignment_size(settings.source, len(alignment.names), 3 * (options.n_sites or 1))
    if job.tree_lengths == "fix" and trees[0].lengths is not None:
        check_limit(trees[0].source, trees[0].lengths.max(), _LONGEST, "changes on a branch")
    if not is_specified:
        return job
    used = job.matrix if options.generator == "null" else job.matrix.for_mutation
    matrix = CodonMatrix(used, alignment, alignment.codons)
    parameters = list(matrix.parameters)
    if options.generator == "null":
        model = job.models[0].on(trees[0])
        model = matrix.by_replacement(model) or model
        parameters += [*HIT_RATES * model.has_multiple_hits, *model.parameters]
    values = simulation_keys.specified_values(settings, parameters) | {LENGTHS: trees[0].lengths}
    return job._replace(simulation=options._replace(values=values))
