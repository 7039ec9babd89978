"""The pycodeml command."""

import gc
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any
lazy import argparse
lazy import traceback
lazy from pathlib import Path

from .console import progress_line, say
from .data.errors import InputError
from .data.limits import MAX_CONTROL_BYTES
from .data.messages import printable
from .shims import PROGRAMS, write_shims
lazy from .analyses.chibar import chibar2_p_value, chibar2_point, mixture_weights
lazy from .analyses.embedding.options import THRESHOLD
lazy from .api import check_control, read_control, run_control, simulate_control
lazy from .batch.merge import merge_batches
lazy from .batch.run import Request, run_batch
lazy from .cli_options import parse
lazy from .control.reader import Control
lazy from .control.template import write_template
lazy from .data.text import read_text
lazy from .reports.chibar_table import chibar_lines
lazy from .reports.embedding_report import matrix_report
lazy from .reports.html.write import write_report
lazy from .reports.simulated_files import describe_simulated
lazy from .runner.executors import Workers

_MOST_DEFAULT_THREADS = 8
_SOME_FAILED, _INTERRUPTED = 3, 130


def _cores() -> int:
    return os.process_cpu_count() or 1


def _resources(options: argparse.Namespace) -> dict[str, Any]:
    default = min(_cores(), _MOST_DEFAULT_THREADS)
    return {"threads": options.threads, "default_threads": default, "seed": options.seed}


def _run(options: argparse.Namespace) -> None:
    control = read_control(options.control)
    with progress_line() as progress:
        run = run_control(
            control, progress=progress, scheduler=options.scheduler, **_resources(options)
        )
    outfile = printable(str(control.output.outfile))
    suffixes = [name for name in control.output.paths() if name.startswith(".")]
    beside = f", and beside it {', '.join(suffixes)}" if suffixes else ""
    say("".join(run.brief_summary), sys.stdout)
    say(f"\nWrote {outfile}{beside}\n", sys.stdout)


def _batch(options: argparse.Namespace) -> int:
    threads = options.threads or 1
    request = Request(
        options.controls,
        options.alignments or (),
        Path(options.out),
        Workers(options.workers or max(_cores() // threads, 1), options.scheduler),
        threads,
        options.seed,
        options.shard,
    )
    with progress_line() as progress:
        finished = run_batch(request, progress)
    say("".join(finished.lines), sys.stdout)
    return _SOME_FAILED if finished.n_failed else 0


def _merge(options: argparse.Namespace) -> int:
    with progress_line() as progress:
        finished = merge_batches(options.folders, Path(options.out), progress)
    say("".join(finished.lines), sys.stdout)
    return _SOME_FAILED if finished.n_failed else 0


def _html_report(options: argparse.Namespace) -> None:
    out, figures = (Path(name) if name else None for name in (options.out, options.figures))
    written = write_report(options.path, out, figures, options.format)
    say("".join(f"Wrote {printable(str(path))}\n" for path in written), sys.stdout)


def _simulate(options: argparse.Namespace) -> None:
    control = Control(options.control, follow_seqfile=True)
    with progress_line() as progress:
        job = simulate_control(control, progress=progress, **_resources(options))
    say(
        "".join(describe_simulated(job, control.output.outfile, control.simulated_format)),
        sys.stdout,
    )


def _drop_in(options: argparse.Namespace) -> None:
    _act_as(options.command, options.control, options.threads, options.seed)


def _act_as(program: str, path: str, threads: int | None = None, seed: int | None = None) -> None:
    run = run_control(read_control(path, program), threads=threads, seed=seed)
    say("".join(run.pipeline_log), sys.stdout)


def _check(options: argparse.Namespace) -> None:
    say("".join(check_control(read_control(options.control))), sys.stdout)


def _chibar2(options: argparse.Namespace) -> None:
    statistic = options.statistic
    try:
        weights = mixture_weights(options.df, options.weights)
        points = {level: chibar2_point(level, weights=weights) for level in options.levels}
        tested = (
            None if statistic is None else (statistic, chibar2_p_value(statistic, weights=weights))
        )
    except ValueError as error:
        raise InputError(f"{error}.") from None
    say("".join(chibar_lines(weights, points, tested)), sys.stdout)


def _embeddable(options: argparse.Namespace) -> None:
    text = read_text(Path(options.matrix), options.matrix, MAX_CONTROL_BYTES)
    threshold = THRESHOLD if options.threshold is None else options.threshold
    say("".join(matrix_report(text, options.matrix, threshold)), sys.stdout)


def _init(options: argparse.Namespace) -> None:
    write_template(options.control)
    say(f"Wrote {options.control}. Name your alignment and tree in it.\n", sys.stdout)


def _shims(options: argparse.Namespace) -> None:
    folder = write_shims(options.folder)
    say(
        f"Wrote launchers into {folder}. Put that folder first on PATH.\n"
        "codeml, baseml and yn00 then run pycodeml.\n",
        sys.stdout,
    )


_ACTIONS: dict[str, Callable[[argparse.Namespace], int | None]] = {
    "run": _run,
    "batch": _batch,
    "merge": _merge,
    "report": _html_report,
    "simulate": _simulate,
    "codeml": _drop_in,
    "baseml": _drop_in,
    "yn00": _drop_in,
    "chibar2": _chibar2,
    "embeddable": _embeddable,
    "check": _check,
    "init": _init,
    "shims": _shims,
}


def _carry_out(command: str, *words: str) -> int | None:
    # A pipeline's usual call is spared the parser, which costs a twentieth of a short run.
    if command in PROGRAMS and len(words) < 2 and not any(w.startswith("-") for w in words):
        _act_as(command, words[0] if words else f"{command}.ctl")
        return None
    options = parse([command, *words])
    return _ACTIONS[options.command](options)


def main() -> int:
    # The engine has its own threads. BLAS would start one per core, which then sit and spin.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    # At its usual pace the collector would cost a tenth of a short run.
    gc.set_threshold(200_000)
    # Some pipelines take any byte on standard error for a failure.
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*_ACTIONS, "-h", "--help", "--version"):
        arguments = ["codeml", *arguments]
    status = 1
    try:
        return _carry_out(*arguments) or 0
    except InputError as error:
        problem = str(error)
    except KeyboardInterrupt:
        problem, status = (
            "interrupted. The same command goes on from any finished replicates or jobs.",
            _INTERRUPTED,
        )
    except MemoryError:
        problem = "there is not enough memory."
    except Exception:
        say(traceback.format_exc(), sys.stderr)
        problem = "this is a fault in pycodeml, not in your files. Please report it."
    finally:
        gc.freeze()
    _report(problem, arguments[0] in PROGRAMS)
    return status


def _report(problem: str, is_drop_in: bool) -> None:
    message = f"pycodeml: error: {printable(problem)}\n"
    say(message, sys.stderr)
    # Some pipelines read only standard output.
    if is_drop_in and not _same_file(1, 2):
        say(message, sys.stdout)


def _same_file(first: int, second: int) -> bool:
    try:
        return os.path.sameopenfile(first, second)
    except OSError:
        return False
