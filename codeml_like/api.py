"""A control file to its results and files: the path that every command takes."""

import time
from collections.abc import Callable

from .analyses.job import Job
from .analyses.results import Results
from .analyses.run import run_job
from .control.reader import Control
from .reports.files import clear_outputs, write_files
from .reports.json_file import json_text
from .reports.options import is_stream
from .reports.paml import PamlFiles
from .reports.sites_table import sites_table
from .reports.summary import summary_lines


def run_control(
    control: Control,
    *,
    threads: int | None = None,
    default_threads: int = 1,
    seed: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Results:
    """`threads` and `seed` override the control file's."""
    start, output = time.monotonic(), control.output
    clear_outputs(output, control.inputs)
    progress("reading")
    job = _overridden(control.job(default_threads), threads, seed)
    results = run_job(job, progress, None if is_stream(output.outfile) else output.journal)
    progress("writing")
    contents = PamlFiles(results, output, time.monotonic() - start).contents()
    contents[".json"] = json_text(results)
    contents[".summary.txt"] = summary_lines(results)
    contents[".sites.tsv"] = sites_table(results)
    write_files((path, contents[name]) for name, path in output.paths().items())
    return results


def simulate_control(
    control: Control,
    *,
    threads: int | None = None,
    default_threads: int = 1,
    seed: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Job:
    """Write simulated alignments beside the outfile, which itself is left alone."""
    from .analyses.simulation import draws, job_generator
    from .reports.simulated_files import clear_simulated, write_simulated

    outfile = control.output.outfile
    clear_simulated(outfile, control.inputs)
    job = _overridden(control.simulation_job(default_threads), threads, seed)
    layout, (alignment, (tree,)) = control.simulated_format, job.datasets[0]
    generator = job_generator(job, progress)
    names = tree.tip_names or alignment.names
    write_simulated(outfile, layout, names, alignment.code, draws(job, generator, progress))
    return job


def _overridden(job: Job, threads: int | None, seed: int | None) -> Job:
    return job._replace(threads=threads or job.threads, seed=job.seed if seed is None else seed)
