"""The options of each command."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from . import __version__
from .data.errors import InputError
from .data.limits import MAX_SEED, MAX_THREADS
from .shims import PROGRAMS
lazy from .data.text import parse_number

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


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="pycodeml",
        usage="pycodeml COMMAND ...\n       pycodeml [CTL]",
        description="Fits codon models from codeml's control files. Without a command it acts "
        "as codeml does, for pipelines: quietly, on one thread.",
    )
    parser.add_argument("--version", action="version", version=f"pycodeml {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="pycodeml")

    def command(name: str, control: str = "codeml.ctl", **options: Any) -> argparse.ArgumentParser:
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
