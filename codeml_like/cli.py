"""The pycodeml command."""

import argparse
import gc
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn
lazy import traceback
lazy from pathlib import Path

from . import __version__
from .console import progress_line, say
from .data.errors import InputError
from .data.limits import MAX_CONTROL_BYTES, MAX_SEED, MAX_THREADS
from .data.messages import printable
from .shims import PROGRAMS, write_shims
lazy from .analyses.chibar import chibar2_p_value, chibar2_point, mixture_weights
lazy from .analyses.embedding.options import THRESHOLD
lazy from .api import check_control, read_control, run_control, simulate_control
lazy from .batch.merge import merge_batches
lazy from .batch.run import Request, run_batch
lazy from .control.reader import Control
lazy from .control.template import write_template
lazy from .data.text import parse_number, read_text
lazy from .reports.chibar_table import chibar_lines
lazy from .reports.embedding_report import matrix_report
lazy from .reports.html.write import write_report
lazy from .reports.simulated_files import describe_simulated
lazy from .runner.executors import Workers

DEFAULT_CONTROL = "codeml.ctl"
_MOST_DEFAULT_THREADS = 8
_SOME_FAILED, _INTERRUPTED = 3, 130
_LEVELS = (0.1, 0.05, 0.025, 0.01, 0.005, 0.001)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text} is not between {lowest} and {highest}")
        return int(text)

    return number


def _threshold(text: str) -> float:
    number = parse_number(text)
    if number is None or number > 0:
        raise argparse.ArgumentTypeError(f"{text} is not 0 or a negative number")
    return number


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"{text} is not I/N with I from 1 to N, such as 3/20")
    return int(index), int(count)


def _add_batches(commands: Any) -> argparse.ArgumentParser:
    words = "run many control files, or one as a template for many alignments"
    batch = commands.add_parser("batch", help=words, description=words)
    many = "files, folders of them, or a file that lists one on each line"
    batch.add_argument("controls", nargs="+", metavar="CTL", help=many)
    batch.add_argument("--alignments", nargs="+", action="extend", metavar="FILE", help=many)
    batch.add_argument("--out", required=True, metavar="DIR")
    batch.add_argument(
        "--workers", type=_whole_number(1, MAX_THREADS), metavar="N", help="default: every core"
    )
    batch.add_argument(
        "--shard", type=_shard, default=(1, 1), metavar="I/N", help="only part I of N of the jobs"
    )
    words = "join the folders of a batch's shards"
    merge = commands.add_parser("merge", help=words, description=words)
    merge.add_argument("folders", nargs="+", metavar="SHARD")
    merge.add_argument("--out", required=True, metavar="DIR")
    return batch


def _add_report(commands: Any) -> None:
    words = "write one HTML page from a result file or a batch folder"
    report = commands.add_parser("report", help=words, description=words)
    report.add_argument("path", metavar="PATH")
    report.add_argument("--out", metavar="FILE", help="default: beside the results")
    report.add_argument("--figures", metavar="DIR", help="also save each figure there")
    report.add_argument("--format", choices=("svg", "pdf"), default="svg", help="of those figures")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="pycodeml",
        usage="pycodeml COMMAND ...\n       pycodeml [CTL]",
        description="Fits codon models from codeml's control files. Without a command it acts "
        "as codeml does, for pipelines: quietly, on one thread.",
    )
    parser.add_argument("--version", action="version", version=f"pycodeml {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="pycodeml")

    def command(
        name: str, control: str = DEFAULT_CONTROL, **options: Any
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, description=options.get("help"), **options)
        sub.add_argument(
            "control",
            nargs="?",
            default=control,
            metavar="CTL",
            help=f"the control file (default {control})",
        )
        return sub

    run = command("run", help="run a control file, with progress and a summary")
    batch = _add_batches(commands)
    _add_report(commands)
    simulate = command("simulate", help="write alignments simulated under a model")
    drop_ins = [command("codeml")]
    drop_ins += [command(name, f"{name}.ctl", help=f"act as {name} does") for name in PROGRAMS[1:]]
    for sub in drop_ins:
        sub.add_argument("--stdout-no-buf", action="store_true", help=argparse.SUPPRESS)
    for sub in (run, batch, simulate, *drop_ins):
        sub.add_argument("--threads", type=_whole_number(1, MAX_THREADS), metavar="N")
        sub.add_argument("--seed", type=_whole_number(0, MAX_SEED), metavar="N")
    for sub in (run, batch):
        sub.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to work on")
    command("check", help="show how the inputs are read, without fitting or writing")
    command("init", help="write a commented control file")
    shims = commands.add_parser(
        "shims", help="write launchers for PAML's names into a folder, for PATH"
    )
    shims.add_argument("folder", metavar="DIR")
    chibar2 = commands.add_parser("chibar2", help="p-values and points of chi-bar-squared")
    chibar2.add_argument("statistic", nargs="?", type=float, help="twice a difference in lnL")
    mixture = chibar2.add_mutually_exclusive_group(required=True)
    mixture.add_argument("--df", type=int, help="tested parameters, one of them on its boundary")
    mixture.add_argument(
        "--weights", nargs="+", type=float, metavar="W", help="of chi2(0), chi2(1) and so on"
    )
    chibar2.add_argument("--levels", nargs="+", type=float, metavar="P", default=_LEVELS)
    embeddable = commands.add_parser("embeddable", help="check a transition matrix of your own")
    embeddable.add_argument("matrix", metavar="FILE")
    embeddable.add_argument("--threshold", type=_threshold, metavar="X", help="of the fifth check")
    return parser.parse_args(arguments)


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
    control = read_control(options.control, options.command)
    run = run_control(control, threads=options.threads, seed=options.seed)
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
        options = _parse(arguments)
        return _ACTIONS[options.command](options) or 0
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
