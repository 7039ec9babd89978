"""Whether one continuous process can give each edge's transition matrix."""

from ..conclusions import CAUTION, FOUND, NOT_FOUND, NOTE, Fields, Finding
from ..embedding_report import edge_verdicts, left_out, tetrad_verdict
from ..text import number
from .page import Row, Table, tables

_DOUBTS = {"stable": "unstable", "reliable": "unreliable", "converged": "not converged"}


def embedding_findings(dataset: Fields) -> list[Finding]:
    found, edges = [], dataset.get("embedding")
    if edges:
        headline, *details = edge_verdicts(dataset)
        tone = FOUND if any(edge["significant"] for edge in edges) else NOT_FOUND
        if not all(edge["converged"] for edge in edges):
            tone, details = CAUTION, [*details, "Not every fit converged; see the table of edges."]
        found.append(Finding(tone, headline, details))
    if dataset.get("tetrads"):
        found.append(Finding(NOTE, tetrad_verdict(dataset)))
    if dataset.get("embedding_skipped"):
        found += [Finding(CAUTION, sentence) for sentence in left_out(dataset)]
    return found


def embedding_tables(dataset: Fields) -> list[Table]:
    edges = sorted(
        dataset.get("embedding", ()),
        key=lambda edge: (edge["embeddable"], edge["p_value"] or 1, -edge["statistic"]),
    )
    tetrads = sorted(dataset.get("tetrads", ()), key=lambda tetrad: not tetrad["differs"])
    header = ("Edge", "With", "#det P", "#Least rate", "Failed checks", "#\u0394lnL", "#p", "Notes")
    topologies = (_topology(tetrad, k) for tetrad in tetrads for k in range(3))
    return tables("Edges", header, map(_edge, edges), n_rows=len(edges)) + tables(
        "Tetrads", ("Topology", "#BH lnL", "#GN lnL", "Best under"), topologies
    )


def _edge(edge: Fields) -> Row:
    cells = (
        edge["edge"],
        ", ".join(taxon for taxon in edge["triad"] if taxon != edge["edge"]),
        number(edge["determinant"]),
        number(edge["least_rate"], ".3f"),
        " ".join(map(str, edge["failed_checks"])) or "none",
        number(edge["statistic"], ".3f"),
        number(edge["p_value"]),
        ", ".join(doubt for field, doubt in _DOUBTS.items() if not edge[field]),
    )
    return Row(cells, FOUND * edge["significant"])


def _topology(tetrad: Fields, index: int) -> Row:
    own = tetrad["topologies"][index]
    models = (("BH", "best_discrete"), ("GN", "best_continuous"))
    cells = (
        " | ".join(map(", ".join, own["split"])),
        *(f"{own[field]:.3f}" for field in ("discrete_lnL", "continuous_lnL")),
        " ".join(model for model, field in models if index in tetrad[field]),
    )
    return Row(cells)
