"""A control file to its results and files: the path that every command takes."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .analyses.job import Job
from .control.opening import UNCHANGED, Changes
from .control.reader import Control
from .control.yn00_keys import is_for_yn00
from .reports.files import check_outputs, check_paths, clear_outputs, write_files
from .reports.options import is_stream
lazy from .analyses.generators import Draw
lazy from .analyses.results import Results
lazy from .analyses.run import run_job
lazy from .analyses.simulation import draws, job_generator
lazy from .analyses.site_job import SiteJob
lazy from .analyses.site_results import SiteResults
lazy from .analyses.site_run import run_site_job
lazy from .analyses.yn00 import run_yn00_job
lazy from .control.yn00 import Yn00Control
lazy from .reports.aaml import AamlFiles
lazy from .reports.baseml import BasemlFiles
lazy from .reports.job_description import describe_job, describe_site_job, finished_description
lazy from .reports.json_file import json_text
lazy from .reports.paml import PamlFiles
lazy from .reports.paml_ancestors import ancestors_fasta
lazy from .reports.pipeline_log import pipeline_log
lazy from .reports.simulated_files import clear_simulated, write_simulated
lazy from .reports.site_files import SiteFiles
lazy from .reports.site_json import site_json_text
lazy from .reports.site_summary import site_summary_lines
lazy from .reports.sites_table import sites_table
lazy from .reports.summary import summary_lines
lazy from .reports.yn00 import yn00_files
lazy from .reports.yn00_summary import job_lines, yn00_json, yn00_log, yn00_summary


class Run(NamedTuple):
    """A finished run, and its two forms for standard output."""

    results: "Results | SiteResults | None"  # None if no model was fitted
    brief_summary: Iterable[str]
    pipeline_log: Iterable[str]
    more_files: tuple[str, ...] = ()  # whose names depend on the data


def read_control(
    name: str, program: str | None = None, changes: Changes = UNCHANGED
) -> Control | Yn00Control:
    """As the PAML `program` would read it. Without one, the file tells which it is for."""
    is_on_disk = changes.text is None
    if program == "yn00" or (not program and is_on_disk and is_for_yn00(name, changes.working)):
        return Yn00Control(name, not program, changes)
    return Control(name, not program, program or "codeml", changes)


def check_control(control: Control | Yn00Control) -> Iterable[str]:
    """How the inputs are read, without fitting or writing."""
    check_outputs(control.output, control.inputs)
    if not isinstance(control, Control):
        pairs = control.job()
        return finished_description(job_lines(pairs), (), control.output, pairs.warnings)
    if control.sole_output:
        return control.file_job().description
    if control.has_site_job:
        return describe_site_job(control.site_job(), control.output)
    job = control.simulation_job() if control.is_for_simulate else control.job()
    return describe_job(job, control.output)


def run_control(
    control: Control | Yn00Control,
    *,
    threads: int | None = None,
    default_threads: int = 1,
    seed: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Run:
    """`threads` and `seed` override the control file's."""
    output = control.output
    journal = None if is_stream(output.outfile) else output.journal
    clear_outputs(output, control.inputs)
    run, contents = analyse_control(
        control, threads, default_threads, seed, scheduler, progress, journal
    )
    progress("writing")
    paths = {name: output.folder / name for name in run.more_files} | output.paths()
    check_paths([paths[name] for name in run.more_files], control.inputs)
    write_files((path, contents[name]) for name, path in paths.items())
    return run


def analyse_control(
    control: Control | Yn00Control,
    threads: int | None = None,
    default_threads: int = 1,
    seed: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
    journal: Path | None = None,
    with_counted: bool = True,
) -> tuple[Run, dict[str, Iterable[str]]]:
    """A run, and the text of each of its files by name or suffix. Only `journal` is written.

    Only PAML's files need the counted distances, whose time grows with the pairs of sequences.
    """
    start = time.monotonic()
    progress("reading")
    if not isinstance(control, Control):
        return _yn00_files(control, threads, default_threads, start)
    if control.sole_output:
        files = control.file_job(seed)
        return Run(None, files.log, files.log), files.contents
    if control.has_site_job:
        site_job = _overridden(control.site_job(default_threads), threads, seed)
        site_job = site_job._replace(scheduler=scheduler)
        return _site_files(run_site_job(site_job, progress, journal), control, start)
    job = _overridden(control.job(default_threads), threads, seed)._replace(scheduler=scheduler)
    return _codon_files(run_job(job, progress, journal, with_counted), control, start)


def _yn00_files(
    control: Yn00Control, threads: int | None, default_threads: int, start: float
) -> tuple[Run, dict]:
    job, verbose = control.job(default_threads), control.verbose
    results = run_yn00_job(job._replace(threads=threads or job.threads))
    summary = yn00_summary(job, results)
    contents = yn00_files(job, results, control.output.seqfile, verbose)
    contents |= {".json": yn00_json(job, results), ".summary.txt": summary}
    return Run(None, summary, yn00_log(job, results, time.monotonic() - start)), contents


def _codon_files(results: Results, control: Control, start: float) -> tuple[Run, dict]:
    seconds = time.monotonic() - start
    files = PamlFiles(results, control.output, seconds)
    genes = files.gene_files()
    contents = files.contents() | genes
    contents[".json"] = json_text(results)
    contents[".summary.txt"] = summary_lines(results)
    contents[".sites.tsv"] = sites_table(results)
    log = pipeline_log(results, seconds)
    return Run(results, summary_lines(results, True), log, tuple(genes)), contents


def _site_files(results: SiteResults, control: Control, start: float) -> tuple[Run, dict]:
    def ancestors() -> Iterator[str]:
        for result in results.datasets:
            for fit in result.fits:
                yield from ancestors_fasta(result, fit)

    seconds = time.monotonic() - start
    if control.has_amino_acids:
        files: SiteFiles = AamlFiles(results, control.output, seconds)
    else:
        files = BasemlFiles(results, control.output, seconds)
    genes = files.gene_files()
    contents = files.contents() | genes
    contents[".json"] = site_json_text(results)
    contents[".summary.txt"] = site_summary_lines(results)
    contents[".ancestors.fasta"] = ancestors()
    return Run(results, site_summary_lines(results, True), files.log(), tuple(genes)), contents


def simulate_control(
    control: Control,
    *,
    threads: int | None = None,
    default_threads: int = 1,
    seed: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Job:
    """Write simulated alignments beside the outfile, which itself is left alone."""
    outfile = control.output.outfile
    clear_simulated(outfile, control.inputs)
    layout = control.simulated_format
    job, names, draws = simulated(control, threads, default_threads, seed, progress)
    write_simulated(outfile, layout, names, job.datasets[0].alignment.code, draws)
    return job


def simulated(
    control: Control,
    threads: int | None = None,
    default_threads: int = 1,
    seed: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[Job, tuple[str, ...], Iterator[Draw]]:
    """The job, the names of the sequences, and the alignments as they are drawn."""
    job = _overridden(control.simulation_job(default_threads), threads, seed)
    alignment, (tree,) = job.datasets[0][:2]
    generator = job_generator(job, progress)
    return job, tree.tip_names or alignment.names, draws(job, generator, progress)


def _overridden[AnyJob: (Job, SiteJob)](
    job: AnyJob, threads: int | None, seed: int | None
) -> AnyJob:
    return job._replace(threads=threads or job.threads, seed=job.seed if seed is None else seed)
