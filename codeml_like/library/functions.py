"""One function for each question. All go the way of the command, through `api`."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from .. import api
from ..control.reader import Control
from ..data.errors import InputError
from ..data.limits import MAX_SEED, MAX_THREADS
from ..models.catalogue import knowing
from ..models.custom import SiteModel
from ..reports.options import is_stream
from .arguments import Arguments, Model, Models, Options
from .inputs import Alignment, AlignmentLike, TreeLike
from .messages import plain_errors
from .results import Result, read_result
from .tables import Table
lazy from ..analyses.generators import spelt
lazy from ..control.yn00 import Yn00Control
lazy from ..data.text import parse_number
lazy from ..reports.batch_tables import TEXT_COLUMNS, read_summary
lazy from ..reports.json_file import document


def fit(
    alignment: AlignmentLike,
    tree: TreeLike | None = None,
    models: Models | None = None,
    *,
    model: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Fit `models` (by default M0), with the standard tests among them and site posteriors.

    `model` and `options` are the keys of a control file. Nothing is written without an `outfile`.
    """
    if isinstance(model, str | SiteModel):
        raise InputError(f"model is PAML's number. For a name, write models={model!r}.")
    return _fit(alignment, tree, models, {**options, "model": model})


def ratio_test(
    alignment: AlignmentLike,
    tree: TreeLike | None,
    null: Model,
    alternative: Model,
    **options: Unpack[Options],
) -> Result:
    """Fit two nested models and test one against the other. See `Result.test`."""
    return _fit(alignment, tree, *_contrast(null, alternative, options))


def site_posteriors(
    alignment: AlignmentLike, tree: TreeLike | None, model: Model, **options: Unpack[Options]
) -> Table:
    """Each site's posteriors under a mixture: by BEB where the model has it, else by NEB."""
    sites = _fit(alignment, tree, model, options).sites
    if not sites:
        raise InputError(f"{model} gives no site posteriors. Choose a codon mixture, such as M2a.")
    return sites


def phenomenological_load(
    alignment: AlignmentLike,
    tree: TreeLike | None,
    null: Model,
    alternative: Model,
    **options: Unpack[Options],
) -> Result:
    """Whether a test explains more than it does where its process is absent. See `Result.load`."""
    return _fit(alignment, tree, *_contrast(null, alternative, options), analysis="load")


def goldman_cox(
    alignment: AlignmentLike, tree: TreeLike | None, models: Models, **options: Unpack[Options]
) -> Result:
    """Whether each model could have made the alignment. See `Result.goldman_cox`."""
    return _fit(alignment, tree, models, options, analysis="goldman-cox")


def misfits(
    alignment: AlignmentLike, tree: TreeLike | None, models: Models, **options: Unpack[Options]
) -> Result:
    """The columns and branches that nucleotide models fail to explain. See `Result.misfits`."""
    return _fit(alignment, tree, models, {"seqtype": 0, **options}, analysis="misfits")


def embedding(
    alignment: AlignmentLike, tree: TreeLike | None = None, **options: Unpack[Options]
) -> Result:
    """Whether one unchanging process could have made each lineage. See `Result.embedding`."""
    return _fit(alignment, tree, None, {"seqtype": 0, **options}, analysis="embedding")


def simulate(
    alignment: AlignmentLike | None = None,
    tree: TreeLike | None = None,
    model: Model | None = None,
    **options: Unpack[Options],
) -> list[Alignment]:
    """`replicates` alignments (by default one) of `codons` codons, each with its `truth`.

    The model is fitted to `alignment`, unless `parameters` are given. Then the tree gives the
    branch lengths, and the alignment, if there is one, only the codon frequencies.
    """
    keys: dict[str, Any] = dict(options)
    progress = keys.pop("progress", None) or _silent
    with _quietly():
        control = Arguments(alignment, tree, model, keys)
        with knowing(control.declared):
            job, names, draws = api.simulated(control, progress=progress)
        simulated = []
        for states, truth in draws:
            rows = (row.tobytes().decode() for row in spelt(job.datasets[0].alignment.code, states))
            columns = {"site": np.arange(states.shape[1]) + 1} | truth
            cells = zip(*(column.tolist() for column in columns.values()), strict=True)
            table = Table(dict(zip(columns, row, strict=True)) for row in cells)
            simulated.append(
                Alignment(dict(zip(names, rows, strict=True)), None, table, job.warnings)
            )
    return simulated


def run(
    control_file: str | os.PathLike[str],
    *,
    write: bool = False,
    threads: int | None = None,
    seed: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """As `pycodeml run` does, but its files are written only with `write`."""
    for name, value, lowest, most in (
        ("threads", threads, 1, MAX_THREADS),
        ("seed", seed, 0, MAX_SEED),
    ):
        if value is not None and not (isinstance(value, int) and lowest <= value <= most):
            raise InputError(f"{name} must be a whole number between {lowest} and {most}.")
    with np.errstate(all="ignore"):
        control = api.read_control(os.path.expanduser(control_file))
        return _result(control, write, progress, threads=threads, seed=seed, scheduler=scheduler)


def read_batch(folder: str | os.PathLike[str]) -> Table:
    """The summary of `pycodeml batch`. Each row's `result` is a path for `read_result`."""

    def value(column: str, cell: str) -> Any:
        if column == "result" and cell:
            return str(path / cell)
        if column == "converged":
            return cell == "true" if cell else None
        number = None if column in TEXT_COLUMNS else parse_number(cell)
        if number is None:
            return cell or None
        return int(cell) if cell.isdecimal() else number

    path = Path(folder).expanduser()
    rows = ({k: value(k, cell) for k, cell in row.items()} for row in read_summary(path))
    return Table(rows, "job status null alternative statistic p_value q_value prd".split())


def _contrast(null: Model, alternative: Model, options: Mapping[str, Any]) -> tuple[list, dict]:
    if "tests" in options:
        raise InputError("tests is not an option here, since the two models make the test.")
    if isinstance(alternative, SiteModel) and null is None:
        raise InputError(f"{alternative.name} was declared without a null.")
    return [null, alternative], {**options, "tests": [(null, alternative)]}


def _fit(
    alignment: AlignmentLike,
    tree: TreeLike | None,
    models: Models | None,
    options: Mapping[str, Any],
    analysis: str | None = None,
) -> Result:
    keys = dict(options)
    outfile, progress, scheduler = (keys.pop(k, None) for k in ("outfile", "progress", "scheduler"))
    if analysis:
        more = keys.get("analysis") or []
        keys["analysis"] = [analysis, *([more] if isinstance(more, str) else more)]
    for key in ("parameters", "codons"):
        if keys.get(key) is not None:
            raise InputError(f"{key} is an option of simulate only.")
    with _quietly():
        control = Arguments(alignment, tree, models, keys, outfile)
        with knowing(control.declared):
            return _result(control, outfile is not None, progress, scheduler=scheduler)


def _result(
    control: Control | Yn00Control,
    write: bool,
    progress: Callable[[str], None] | None,
    **resources: Any,
) -> Result:
    outfile, sole_output = control.output.outfile, getattr(control, "sole_output", None)
    if sole_output and not write:
        raise InputError(f"this fits nothing, and only makes {sole_output}. That needs write=True.")
    if not write:
        _, contents = api.analyse_control(
            control, progress=progress or _silent, with_counted=False, **resources
        )
        text, sites = ("".join(contents.get(suffix, ())) for suffix in (".json", ".sites.tsv"))
        return Result(json.loads(text), sites)
    if is_stream(outfile):
        raise InputError(f"outfile = {outfile} must be a plain file, to have results beside it.")
    api.run_control(control, progress=progress or _silent, **resources)
    if sole_output:
        return Result(json.loads("".join(document({}, [], []))))
    return read_result(f"{outfile}.json")


@contextmanager
def _quietly() -> Iterator[None]:
    """A search passes through overflows that mean nothing. The setting is this thread's alone."""
    with np.errstate(all="ignore"), plain_errors():
        yield


def _silent(_: str) -> None:
    pass
