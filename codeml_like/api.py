"""A control file to its results and files: the path that every command takes."""

import time
from collections.abc import Callable

from .analyses.results import Results
from .analyses.run import run_job
from .control.reader import Control
from .reports.files import clear_outputs, write_outputs
from .reports.json_file import json_text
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
    start = time.monotonic()
    clear_outputs(control.output, control.inputs)
    progress("reading")
    job = control.job(default_threads)
    job = job._replace(threads=threads or job.threads, seed=job.seed if seed is None else seed)
    results = run_job(job, progress)
    progress("writing")
    contents = PamlFiles(results, control.output, time.monotonic() - start).contents()
    contents[".json"] = json_text(results)
    contents[".summary.txt"] = summary_lines(results)
    contents[".sites.tsv"] = sites_table(results)
    write_outputs(control.output, contents)
    return results
