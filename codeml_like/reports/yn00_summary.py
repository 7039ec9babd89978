"""What a run of yn00's methods adds to PAML's files: JSON, a summary, and text for the screen."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from ..analyses.yn00 import Yn00Job, Yn00Result
from ..analyses.yn00_formulas import BEYOND_MEASURE
from ..data.messages import counted, printable
from .json_file import document
from .long_tables import long_table
from .pipeline_log import warning_lines
from .text import VERSION, clock, table

_KAPPAS = {"common": "the mean over pairs", "repeated": "the mean over pairs", "pair": "its own"}
_MOST_PAIRS_SHOWN = 50
_MOST_WARNINGS_SHOWN = 20
_YN_FIELDS = "S N t kappa omega dN dN_SE dS dS_SE"
_FLAGS = [
    f'"saturated": {saturated}, "converged": {converged}'
    for saturated in ("false", "true")
    for converged in ("true", "false")
]
_OTHER_FIELDS = {
    "NG86": "dS dN",
    "LWL85": "dS dN omega S N",
    "LWL85m": "dS dN omega S N rho",
    "LPB93": "dS dN omega",
}


def all_warnings(job: Yn00Job, results: Sequence[Yn00Result]) -> list[str]:
    return [*job.warnings] + [
        f"data set {number}: " * (len(results) > 1) + warning
        for number, result in enumerate(results, 1)
        for warning in result.warnings
    ]


def yn00_json(job: Yn00Job, results: Sequence[Yn00Result]) -> Iterator[str]:
    settings = {
        "genetic_code": job.alignments[0].code.number,
        "weighted_paths": job.weighted_paths,
        "common_frequencies": job.common_frequencies,
        "kappa": job.kappa,
    }
    datasets = [
        {
            "alignment": result.alignment.source,
            "sequences": result.alignment.names,
            "n_sites": result.alignment.n_sites,
            "fits": [],
            "tests": [],
            "pairs": _pairs_json(result),
        }
        for result in results
    ]
    return document(settings, all_warnings(job, results), datasets)


def _pairs_json(result: Yn00Result) -> Iterator[str]:
    def members(fields: str) -> str:
        return ", ".join(f'"{field}": %.9f' for field in fields.split())

    others = (f'"{method}": {{{members(fields)}}}' for method, fields in _OTHER_FIELDS.items())
    form = ", ".join([', {"sequences": [%s, %s], %s', members(_YN_FIELDS), *others]) + "}"
    names = [json.dumps(name) for name in result.alignment.names]
    found, li = result.yang_nielsen, result.li
    columns = [*result.pairs, len(names) + 2 * found.is_saturated + found.is_unsettled]
    columns += [*found[:2], *_without_conventions(result), *_nei_gojobori(result)]
    columns += [*li.lwl85, *li.lwl85m, *li.lpb93]
    yield from long_table(form, columns, names + _FLAGS, missing="null")


def _without_conventions(result: Yn00Result) -> list[np.ndarray]:
    """t, kappa, omega, dN and dS with their errors; NaN in place of 99 and what follows from it."""
    found = result.yang_nielsen
    dn, ds = (np.where(d == BEYOND_MEASURE, np.nan, 0) for d in (found.dn, found.ds))
    omega = np.where(found.omega == BEYOND_MEASURE, np.nan, found.omega)
    distances = found.dn + dn, found.dn_error + dn, found.ds + ds, found.ds_error + ds
    return [found.t + dn + ds, found.kappa, omega + dn + ds, *distances]


def _nei_gojobori(result: Yn00Result) -> list[np.ndarray]:
    rows = result.nei_gojobori
    return [np.concatenate([r.ds for r in rows]), np.concatenate([r.dn for r in rows])]


def job_lines(job: Yn00Job) -> list[str]:
    lines = [
        f"Alignment:  {own.source}: {len(own.names)} sequences, "
        f"{counted(own.n_sites, 'complete codon')}, {own.code.name} code"
        for own in job.alignments[:1]
    ]
    lines += [f"Data sets:  {len(job.alignments)}, that first"] * (len(job.alignments) > 1)
    return [
        *lines,
        "Methods:    NG86, YN00, LWL85, LWL85m and LPB93, for every pair",
        f"In YN00:    paths {'weighted' if job.weighted_paths else 'equal'}; F3x4 of "
        f"{'all sequences' if job.common_frequencies else 'the pair'}; kappa {_KAPPAS[job.kappa]}",
    ]


def yn00_summary(job: Yn00Job, results: Sequence[Yn00Result]) -> list[str]:
    rows: list[list[str]] = []
    for result in results:
        if len(rows) == _MOST_PAIRS_SHOWN:
            break
        t, _, omega, dn, _, ds, _ = _without_conventions(result)
        for index, pair in enumerate(result.pairs.T[: _MOST_PAIRS_SHOWN - len(rows)]):
            rows.append([printable(result.alignment.names[i]) for i in pair])
            rows[-1] += [f"{x[index]:.4f}".replace("nan", "-") for x in (t, omega, dn, ds)]
            rows[-1].append("saturated" * int(result.yang_nielsen.is_saturated[index]))
    lines = [*job_lines(job), "", "Yang & Nielsen (2000)"]
    lines += table(("Pair", "", "t", "dN/dS", "dN", "dS", ""), rows, numeric=(2, 3, 4, 5))
    if n_more := sum(result.pairs.shape[1] for result in results) - len(rows):
        lines.append(f"... and {n_more} more in the outfile and the JSON")
    warnings = all_warnings(job, results)
    lines += [""] * bool(warnings) + [f"Warning: {w}" for w in warnings[:_MOST_WARNINGS_SHOWN]]
    if len(warnings) > _MOST_WARNINGS_SHOWN:
        lines.append(f"... and {len(warnings) - _MOST_WARNINGS_SHOWN} more in the JSON")
    return [printable(line) + "\n" for line in lines]


def yn00_log(job: Yn00Job, results: Sequence[Yn00Result], seconds: float) -> Iterator[str]:
    yield f"YN00 {VERSION}\n"
    yield from warning_lines(all_warnings(job, results))
    yield f"\nTime used: {clock(seconds)}\n"
