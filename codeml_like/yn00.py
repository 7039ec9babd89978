"""A control file of yn00 to its files."""

import time
from collections.abc import Iterable

from .analyses.yn00 import run_yn00_job
from .control.yn00 import Yn00Control
from .data.messages import printable
from .reports.files import check_outputs, clear_outputs, write_files
from .reports.yn00 import yn00_files
from .reports.yn00_summary import job_lines, yn00_json, yn00_log, yn00_summary


def run_yn00(
    control_name: str, follow_seqfile: bool, threads: int | None, default_threads: int = 1
) -> tuple[Iterable[str], Iterable[str]]:
    """Returns the lines to print for a pipeline, and those for a person."""
    start = time.monotonic()
    control = Yn00Control(control_name, follow_seqfile)
    output = control.output
    clear_outputs(output, control.inputs)
    job, verbose = control.job(default_threads), control.verbose
    results = run_yn00_job(job._replace(threads=threads or job.threads))
    summary = yn00_summary(job, results)
    contents = yn00_files(job, results, output.seqfile, verbose)
    contents |= {".json": yn00_json(job, results), ".summary.txt": summary}
    write_files((path, contents[name]) for name, path in output.paths().items())
    log = yn00_log(job, results, time.monotonic() - start)
    return log, [*summary, f"\nWrote {printable(str(output.outfile))}\n"]


def check_yn00(control_name: str) -> Iterable[str]:
    from .reports.job_description import finished_description

    control = Yn00Control(control_name, follow_seqfile=True)
    check_outputs(control.output, control.inputs)
    job, _ = control.job(), control.verbose
    return finished_description(job_lines(job), (), control.output, job.warnings)
