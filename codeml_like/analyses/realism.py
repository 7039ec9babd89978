"""Whether simulated alignments resemble the real one."""

from collections.abc import Iterator, Sequence

import numpy as np

from .composition import CATEGORIES, MOST_AMINO_ACIDS, Composition, correlation
from .replicates import Measurement
from .results import Resemblance

# A verdict rests only on statistics that no tested process drives.
_LENGTH_FACTOR = 1.5
_LEAST_AMINO_ACID_CORRELATION = 0.7
_LEAST_CODON_CORRELATION = 0.6


def realism(real: Measurement, replicates: Sequence[Measurement]) -> list[Resemblance]:
    rows = []
    names = ("M0 tree length", "M0 synonymous tree length", "M0 omega")
    for index, name in enumerate(names):
        own = real.one_ratio[index]
        allowed = (own / _LENGTH_FACTOR, own * _LENGTH_FACTOR) if "synonymous" in name else None
        rows.append(_row(name, own, [r.one_ratio[index] for r in replicates], allowed))
    counted = [dict(_counts(r.composition)) for r in replicates]
    rows += [_row(name, own, [c[name] for c in counted]) for name, own in _counts(real.composition)]

    parts = zip(*(r.composition for r in replicates), strict=True)
    # Pooling the replicates keeps their sampling noise from counting against a short gene.
    pooled = Composition(*(np.sum(part, axis=0) for part in parts))
    upper = np.triu_indices(len(pooled.pairs), 1)
    for name, observed, simulated, least in (
        (
            "amino acids",
            real.composition.amino_acids,
            pooled.amino_acids,
            _LEAST_AMINO_ACID_CORRELATION,
        ),
        ("codons", real.composition.codons, pooled.codons, _LEAST_CODON_CORRELATION),
        ("amino-acid pairs", real.composition.pairs[upper], pooled.pairs[upper], None),
    ):
        allowed = None if least is None else (least, 1.0)
        rows.append(
            Resemblance(
                f"correlation of {name}", None, correlation(observed, simulated), None, allowed
            )
        )
    return rows


def _counts(counts: Composition) -> Iterator[tuple[str, float]]:
    yield from zip(
        (f"{name} columns" for name in CATEGORIES), counts.categories.tolist(), strict=True
    )
    for n, count in enumerate(counts.amino_acids_per_site.tolist(), 1):
        more = " or more" * (n == MOST_AMINO_ACIDS)
        yield f"columns with {n}{more} amino acid{'s' * (n > 1)}", count


def _row(
    name: str, real: float, simulated: Sequence[float], allowed: tuple[float, float] | None = None
) -> Resemblance:
    low, median, high = np.quantile(simulated, [0.05, 0.5, 0.95]).tolist()
    return Resemblance(name, float(real), median, (low, high), allowed)
