"""The embedding analysis as JSON and in words, and the checks of a user's own matrix."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..analyses.embedding.checks import Checks, check_matrix
from ..analyses.embedding.results import EdgeResult, EmbeddingResult, TetradResult, TriadResult
from ..data.messages import counted, printable
from .summary_tables import cut
from .text import number, table, wrapped
lazy from ..analyses.embedding.nearest import nearest_rate_matrix
lazy from ..data.matrix_reader import read_matrix

_MOST_EDGES = 12  # that are all listed
_CHECKS = (
    "the determinant is positive",
    "each negative eigenvalue has even multiplicity",
    "complex eigenvalues come in conjugate pairs",
    "all eigenvalues lie in Runnenberg's region",
    "log P has nothing below {:g} off its diagonal",
)


def embedding_json(result: EmbeddingResult) -> dict[str, Any]:
    return {
        "embedding": [_edge(result, t, edge) for t in result.triads for edge in t.edges],
        "triads": [_triad(triad) for triad in result.triads],
        "tetrads": [_tetrad(tetrad) for tetrad in result.tetrads],
        "embedding_skipped": [{"taxa": list(s.taxa), "reason": s.reason} for s in result.skipped],
        "embedding_settings": {
            "states": result.options.states,
            "threshold": result.options.threshold,
            "level": result.level,
        },
    }


def _edge(result: EmbeddingResult, triad: TriadResult, edge: EdgeResult) -> dict[str, Any]:
    checks, test = edge.checks, edge.bootstrap
    return {
        "edge": edge.taxon,
        "triad": list(triad.taxa),
        "embeddable": checks.embeddable,
        "failed_checks": checks.failed_checks,
        "p_value": edge.p_value,
        "significant": result.is_significant(edge),
        "statistic": edge.statistic,
        "discrete_lnL": triad.discrete_log_likelihood,
        "mixed_lnL": edge.mixed_log_likelihood,
        "replicates": test.n_replicates if test else 0,
        "failed_replicates": test.n_failed if test else 0,
        "null_95": test.upper if test else None,
        "stable": edge.is_stable,
        "reliable": triad.is_reliable,
        "converged": edge.converged,
        "diagonal_largest": edge.is_diagonal_largest,
        "checks": list(checks.passed),
        "determinant": checks.determinant,
        "eigenvalues": np.column_stack([checks.eigenvalues.real, checks.eigenvalues.imag]),
        "least_rate": checks.least_rate,
        "states": list(triad.states),
        "transition_matrix": edge.matrix,
        "mixed_rate_matrix": edge.mixed_rates,
        "nearest_rate_matrix": edge.nearest_rates,
        "nearest_distance": edge.nearest_distance,
    }


def _triad(triad: TriadResult) -> dict[str, Any]:
    return {
        "taxa": list(triad.taxa),
        "sites": triad.n_sites,
        "states": list(triad.states),
        "root_frequencies": triad.root,
        "discrete_lnL": triad.discrete_log_likelihood,
        "continuous_lnL": triad.continuous_log_likelihood,
        "homogeneous_lnL": triad.homogeneous_log_likelihood,
        "reliable": triad.is_reliable,
    }


def _sides(tetrad: TetradResult, topology: int) -> list[list[str]]:
    first, *others = tetrad.taxa
    return [[first, others.pop(topology)], others]


def _tetrad(tetrad: TetradResult) -> dict[str, Any]:
    return {
        "taxa": list(tetrad.taxa),
        "sites": tetrad.n_sites,
        "topologies": [
            {"split": _sides(tetrad, k), "discrete_lnL": discrete, "continuous_lnL": continuous}
            for k, (discrete, continuous) in enumerate(
                zip(tetrad.discrete, tetrad.continuous, strict=True)
            )
        ],
        "root_beside": tetrad.taxa[0],
        "best_discrete": list(tetrad.best_discrete),
        "best_continuous": list(tetrad.best_continuous),
        "differs": tetrad.differs,
        "converged": tetrad.converged,
    }


def embedding_sections(result: EmbeddingResult, brief: bool) -> list[list[str]]:
    sections, fields = [], embedding_json(result)
    if result.triads:
        sections += [_edge_table(result, brief), wrapped(edge_verdicts(fields))]
    if result.tetrads:
        sections += [_tetrad_table(result.tetrads, brief), wrapped([tetrad_verdict(fields)])]
    return [section for section in (*sections, wrapped(left_out(fields))) if section]


def left_out(fields: dict[str, Any]) -> list[str]:
    reasons = Counter((len(own["taxa"]), own["reason"]) for own in fields["embedding_skipped"])
    return [
        f"Embeddability: {counted(count, 'triad' if size == 3 else 'tetrad')} left out, because "
        f"{printable(reason)}."
        for (size, reason), count in reasons.items()
    ]


def _names(taxa: Sequence[str]) -> str:
    return ", ".join(map(printable, taxa))


def _edge_table(result: EmbeddingResult, brief: bool) -> list[str]:
    """Of many triads, only the edges that fail, with the strongest evidence first."""
    pairs = [(triad, edge) for triad in result.triads for edge in triad.edges]
    if len(pairs) > _MOST_EDGES:
        pairs = [pair for pair in pairs if not pair[1].checks.embeddable]
        pairs.sort(key=lambda pair: (pair[1].p_value or 1, -pair[1].statistic))
    rows = []
    for triad, edge in pairs:
        checks = edge.checks
        notes = {
            "unstable": edge.is_stable,
            "unreliable": triad.is_reliable,
            "not converged": edge.converged,
        }
        rows.append(
            (
                printable(edge.taxon),
                _names([other.taxon for other in triad.edges if other is not edge]),
                f"{checks.determinant:.3g}",
                number(checks.least_rate, ".3f"),
                " ".join(map(str, checks.failed_checks)) or "none",
                f"{edge.statistic:.3f}",
                number(edge.p_value),
                ", ".join(note for note, is_fine in notes.items() if not is_fine),
            )
        )
    header = ("Embeddability of edge", "With", "det P", "Least rate", "Fails", "dlnL", "p", "Notes")
    return cut(table(header, rows, (2, 3, 5, 6)), brief) if rows else []


def edge_verdicts(fields: dict[str, Any]) -> list[str]:
    """From a data set's JSON fields."""
    edges, triads, settings = (fields[k] for k in ("embedding", "triads", "embedding_settings"))
    failing, level = [edge for edge in edges if not edge["embeddable"]], settings["level"]
    scope = f"{len(edges)} edges in {counted(len(triads), 'triad')} of {settings['states']}"
    if not failing:
        sentences = [f"Embeddability: all {scope} pass the five checks."]
    else:
        failures = Counter(k for edge in failing for k in edge["failed_checks"])
        sentences = [f"Of {scope}, {len(failing)} failed a check of embeddability."]
        sentences += [
            f"Check {k}, that {_CHECKS[k - 1].format(settings['threshold'])}: {count} failed."
            for k, count in sorted(failures.items())
        ]
    if n_tested := sum(edge["p_value"] is not None for edge in failing):
        n_significant = sum(edge["significant"] for edge in failing)
        sentences.append(
            f"The bootstrap rejects one continuous process on {n_significant} of "
            f"{counted(n_tested, 'edge')} tested (p < {level}, not corrected for the number "
            "of edges)."
            if n_significant
            else f"No failure is beyond chance: the bootstrap gives no p below {level}."
        )
    if not all(edge["stable"] for edge in edges):
        sentences.append("unstable: the two staged fits of the mixed model ended at different lnL.")
    if n_unreliable := sum(not triad["reliable"] for triad in triads):
        sentences.append(
            "unreliable: the sites are too saturated, or a state is too rare, for the matrices of "
            f"{counted(n_unreliable, 'triad')} to be well determined."
        )
    return sentences


def _tetrad_table(tetrads: Sequence[TetradResult], brief: bool) -> list[str]:
    """Of several tetrads, only those on which the models differ."""
    differing = [tetrad for tetrad in tetrads if tetrad.differs]
    rows = [
        (
            " | ".join(map(_names, _sides(tetrad, k))),
            f"{tetrad.discrete[k]:.3f}",
            f"{tetrad.continuous[k]:.3f}",
            " ".join(["BH"] * (k in tetrad.best_discrete) + ["GN"] * (k in tetrad.best_continuous)),
        )
        for tetrad in (tetrads if len(tetrads) == 1 else differing)
        for k in range(3)
    ]
    header = ("Tetrad topology", "BH lnL", "GN lnL", "Best under")
    return cut(table(header, rows, (1, 2)), brief) if rows else []


def tetrad_verdict(fields: dict[str, Any]) -> str:
    tetrads = fields["tetrads"]
    n_differing = sum(tetrad["differs"] for tetrad in tetrads)
    return (
        f"The discrete (BH) and continuous (GN) models prefer different trees in {n_differing} "
        f"of {counted(len(tetrads), 'tetrad')}. GN is rooted at the node of the first pair."
    )


def matrix_report(text: str, source: str, threshold: float) -> Iterator[str]:
    """Lines, with their ends, on the transition matrix in `text`."""
    return (f"{line}\n" for line in _matrix_lines(text, source, threshold))


def _matrix_lines(text: str, source: str, threshold: float) -> Iterator[str]:
    labels, rows, rounding = read_matrix(text, source)
    checks, nearest = check_matrix(rows, threshold), nearest_rate_matrix(rows)
    if checks.embeddable:
        yield f"{printable(source)}: passes the checks of embeddability."
    else:
        failed = ", ".join(map(str, checks.failed_checks))
        yield f"{printable(source)}: not embeddable. Failed checks: {failed}."
    if rounding > 1e-9:
        yield f"The rows were scaled to sum to 1. They were off by up to {rounding:.2g}."
    yield ""
    yield from _check_table(checks, threshold)
    values = (
        f"{z:.6g}".replace("j", "i") if z.imag else f"{z.real:.6g}" for z in checks.eigenvalues
    )
    yield from ("", *wrapped([f"Eigenvalues: {', '.join(values)}"]), "")
    yield f"Nearest valid rate matrix Q, with |P - exp(Q)| = {nearest.distance:.6f}:"
    names = [printable(label) for label in labels]
    cells = [
        (name, *(f"{rate + 0.0:.6f}" for rate in row))
        for name, row in zip(names, nearest.rates, strict=True)
    ]
    yield from table(("", *names), cells, range(1, len(names) + 1))


def _check_table(checks: Checks, threshold: float) -> list[str]:
    least = "no real logarithm" if checks.least_rate is None else f"{checks.least_rate:.6g}"
    values = (f"{checks.determinant:.6g}", "", "", "", least)
    outcomes = {True: "passes", False: "FAILS", None: "not applicable"}
    rows = [
        (f"{k + 1}  {_CHECKS[k].format(threshold)}", outcomes[checks.passed[k]], values[k])
        for k in range(len(_CHECKS))
    ]
    return table(("Check", "Result", "Value"), rows, ())
