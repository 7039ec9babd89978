"""The tests of a model's adequacy, for the JSON file and the summary."""

from collections.abc import Sequence
from typing import Any

from ..analyses.adequacy.results import (
    SUBSTITUTION_TYPES,
    Adequacy,
    Misfit,
    Misfits,
    Reference,
)
from ..data.messages import listed, printable
from .conclusions import simulated_verdict
from .findings import adequacy_notes
from .text import number, table, wrapped

_MOST_PATTERNS = 20  # of each kind in the summary
_NO_REPLICATES = Reference([], 0, None, None, None)
_ROOTS = {"tree": "as the tree is", "outgroup": "on the outgroup", "midpoint": "at the midpoint"}


def adequacy_json(results: Sequence[Adequacy]) -> dict[str, Any]:
    return {
        "misfits": [_tested(r) | _misfits_json(r.misfits) for r in results if r.misfits],
        "goldman_cox": [
            _tested(r) | {"statistic": test.statistic} | _reference_json(test.reference)
            for r in results
            if (test := r.goldman_cox)
        ],
    }


def _tested(result: Adequacy) -> dict[str, Any]:
    return {
        "model": result.model,
        "tree": result.tree_number,
        **({"foreground": result.foreground} if result.foreground else {}),
        "sites": result.n_sites,
        "dropped_sites": result.n_dropped,
        "lnL": result.log_likelihood,
    }


def _reference_json(reference: Reference) -> dict[str, Any]:
    return {
        "p_value": reference.p_value,
        "null_median": reference.median,
        "null_95": reference.upper,
        "failed": reference.n_failed,
        "replicates": reference.draws,
    }


def _misfits_json(misfits: Misfits) -> dict[str, Any]:
    def among_feasible(reference: Reference) -> dict[str, Any]:
        return {"infeasible": reference.n_infeasible} | _reference_json(reference)

    return {
        "feasible": misfits.extra_substitutions is not None,
        "extra_substitutions": misfits.extra_substitutions,
        **among_feasible(misfits.overall or _NO_REPLICATES),
        "rearranged": misfits.n_rearranged,
        "fixed_topology": among_feasible(misfits.fixed_topology or _NO_REPLICATES),
        "rooted_by": misfits.rooted_by,
        "outgroup": list(misfits.outgroup),
        "df": misfits.df,
        "kappa_squared": misfits.kappa_squared,
        "patterns_inside": len(misfits.inside),
        "inside": misfits.inside,
        "supply": misfits.supply,
        "capacity": misfits.capacity,
        "branches": [
            {
                "branch": branch.name,
                "extra_substitutions": sum(branch.by_type),
                "by_type": dict(zip(SUBSTITUTION_TYPES, branch.by_type, strict=True)),
                "null_mean": branch.mean,
                "p_value": branch.p_value,
                "holm_p_value": branch.holm_p_value,
            }
            for branch in misfits.branches
        ],
        "over_represented": [
            _pattern_json(p, "supply")
            | {"extra_substitutions": p.extra_substitutions, "turned_into": dict(p.partners)}
            for p in misfits.over
        ],
        "under_represented": [_pattern_json(p, "capacity") for p in misfits.under],
    }


def _pattern_json(misfit: Misfit, movable: str) -> dict[str, Any]:
    return {
        "pattern": misfit.pattern,
        "observed": misfit.observed,
        "expected": misfit.expected,
        movable: misfit.n_movable,
        "columns": (misfit.columns + 1).tolist(),
    }


def adequacy_sections(results: Sequence[Adequacy], brief: bool) -> list[list[str]]:
    several_trees = any(result.tree_number > 1 for result in results)
    rows, notes, details = [], [], []
    for result in results:
        name = result.model + f" on {printable(result.foreground or '')}" * bool(result.foreground)
        name += f", tree {result.tree_number}" * several_trees
        if test := result.goldman_cox:
            rows.append((name, "Goldman-Cox", f"{test.statistic:.2f}", *_cells(test.reference, 2)))
        if misfits := result.misfits:
            total = misfits.extra_substitutions
            cells = _cells(misfits.overall or _NO_REPLICATES, 1)
            rows.append((name, "MISFITS", "infeasible" if total is None else str(total), *cells))
            if not brief:
                details += _details(name, misfits)
        entry = _tested(result) | (_misfits_json(misfits) if misfits else {})
        notes += [f"{name}: {note}" for note in adequacy_notes(entry)]
    header = ("Adequacy", "Test", "Statistic", "null median", "null 95%", "p", "Replicates", "")
    sections = [
        table(header, rows, numeric=range(2, 7)) if rows else [],
        wrapped(notes),
        *details,
    ]
    return [section for section in sections if section]


def _cells(reference: Reference, decimals: int) -> tuple[str, ...]:
    draws, p_value = reference.draws, reference.p_value
    n_used = len(draws) - draws.count(None)
    return (
        *(number(x, f".{decimals}f") for x in (reference.median, reference.upper)),
        number(p_value, ".3g"),
        str(n_used) + f" of {len(draws)}" * (n_used < len(draws)),
        simulated_verdict(p_value, n_used),
    )


def _details(name: str, misfits: Misfits) -> list[list[str]]:
    n_unobserved = sum(not p.observed for p in misfits.under)
    side = listed([printable(tip) for tip in misfits.outgroup])
    heading = [
        f"MISFITS of {name}, rooted {_ROOTS[misfits.rooted_by]}: between {side} and the rest",
        f"Patterns: {len(misfits.inside)} inside the confidence region, {len(misfits.over)} "
        f"above it, {len(misfits.under) - n_unobserved} below it, "
        f"{n_unobserved} expected but absent",
    ]
    branches = [
        (
            printable(branch.name),
            *map(str, (sum(branch.by_type), *branch.by_type)),
            number(branch.mean, ".2f"),
            *(number(p, ".3g") for p in (branch.p_value, branch.holm_p_value)),
        )
        for branch in misfits.branches
        if any(branch.by_type)
    ]
    types = (kind.replace("_", "/") for kind in SUBSTITUTION_TYPES)
    header = ("Branch", "Extra", *types, "null mean", "p", "Holm p")
    return [
        heading,
        table(header, branches, numeric=range(1, 8)) if branches else [],
        _patterns("Over-represented", "Surplus", misfits.over),
        _patterns("Under-represented", "Room", misfits.under),
    ]


def _patterns(title: str, movable: str, patterns: Sequence[Misfit]) -> list[str]:
    first = sorted(patterns, key=lambda p: (-p.n_movable, -(p.extra_substitutions or 0)))
    rows = [
        (
            p.pattern,
            str(p.observed),
            f"{p.expected:.4g}",
            str(p.n_movable),
            number(p.extra_substitutions, "d"),
            listed([str(column + 1) for column in p.columns.tolist()]),
        )
        for p in first[:_MOST_PATTERNS]
    ]
    if not rows:
        return []
    extra = "Extra" * any(p.partners for p in patterns)
    lines = table((title, "Observed", "Expected", movable, extra, "Columns"), rows, range(1, 5))
    n_more = len(patterns) - len(rows)
    return lines + [f"... and {n_more} more in the JSON file"] * bool(n_more)
