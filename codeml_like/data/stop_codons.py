"""Reporting stop codons, and telling stray ones from a wrong genetic code or reading frame."""

import numpy as np

from .alignment import Alignment
from .errors import InputError
from .genetic_code import N_CODES, STOP, GeneticCode, genetic_code
from .messages import MOST_LISTED, Warn, counted, listed, listed_names, quoted
from .triplets import Triplets, distinct_triplets, to_triplets

# A wrong code makes stops of 0.5 to 5% of codons, and random DNA has 4.7%.
_RARE = 0.0005
_NOT_CODING = 0.02
_FITS = 0.1  # another reading fits if it leaves at most this share of the stops
_MOST_SAMPLED = 200  # sequences on which other readings are tried
_COMPLEMENT = np.frombuffer(bytes.maketrans(b"ACGTRYKMBVDH", b"TGCAYRMKVBHD"), np.uint8)


def check_stop_codons(
    alignment: Alignment, numbers: np.ndarray, triplets: Triplets, code: GeneticCode, warn: Warn
) -> np.ndarray:
    """Which codon columns hold a stop. Raises InputError if the stops look systematic."""
    stops = triplets.spread(triplets.are_stops(code), numbers)
    internal = _internal_stops(numbers, triplets, code)
    _refuse_systematic_stops(alignment, numbers, triplets, internal, code)

    source = alignment.source
    columns = np.flatnonzero(internal.any(axis=0))
    for column in columns[:MOST_LISTED].tolist():
        rows = np.flatnonzero(internal[:, column]).tolist()
        warn(f"{source}: {_describe(alignment, rows, column)}. {_masked(1)}")
    if len(columns) > MOST_LISTED:
        others = len(columns) - MOST_LISTED
        warn(f"{source}: stop codons in {counted(others, 'more column')}. {_masked(others)}")
    final = stops & ~internal
    columns = np.flatnonzero(final.any(axis=0))
    if len(columns):
        names = [alignment.names[row] for row in np.flatnonzero(final.any(axis=1))]
        which = "every sequence" if len(names) == len(alignment.names) else listed_names(names)
        where = listed([str(column + 1) for column in columns])
        warn(f"{source}: a stop codon ends {which} (codon {where}). {_masked(len(columns))}")
    return np.asarray(stops.any(axis=0))


def _masked(n_columns: int) -> str:
    subject = "That column is" if n_columns == 1 else "Those columns are"
    return f"{subject} treated as missing in all sequences."


def _describe(alignment: Alignment, rows: list[int], column: int) -> str:
    first, *others = rows
    codon = alignment.characters[first, 3 * column : 3 * column + 3].tobytes().decode()
    text = f"sequence {quoted(alignment.names[first])} has the stop codon {codon} at codon"
    also = listed_names([alignment.names[row] for row in others])
    return f"{text} {column + 1}" + (f" (a stop is also in {also})" if others else "")


def _internal_stops(numbers: np.ndarray, triplets: Triplets, code: GeneticCode) -> np.ndarray:
    """(n_sequences, n_sites), the stops that have a complete sense codon somewhere after them."""
    are_stops = triplets.are_stops(code)
    sense = triplets.spread(triplets.are_plain & ~are_stops, numbers)
    sense_follows = np.logical_or.accumulate(sense[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(triplets.spread(are_stops, numbers) & sense_follows)


def _refuse_systematic_stops(
    alignment: Alignment,
    numbers: np.ndarray,
    triplets: Triplets,
    internal: np.ndarray,
    code: GeneticCode,
) -> None:
    lengths = triplets.spread(~triplets.are_blank, numbers).sum(axis=1)
    n_affected = int(internal.any(axis=1).sum())
    columns = np.flatnonzero(internal.any(axis=0))
    # Related pseudogenes share a stop, so a single column must have it nearly throughout.
    many = (0.75 if len(columns) == 1 else 0.5) * np.count_nonzero(lengths)
    density = np.count_nonzero(internal) / lengths.sum()
    if n_affected < 2 or n_affected <= many or density < _RARE:
        return
    if _join_genes(alignment.characters, internal, columns):
        return

    sample = alignment.characters[np.flatnonzero(internal.any(axis=1))[:_MOST_SAMPLED]]
    remedies = _other_readings(sample, code)
    if not remedies:
        if density < _NOT_CODING or len(columns) < 5:
            return
        remedies = ["No other genetic code or frame fits: check that this is aligned coding DNA."]
    column = int(internal.sum(axis=0).argmax())
    example = _describe(alignment, [int(internal[:, column].argmax())], column)
    raise InputError(
        f"{alignment.source}: {n_affected} of {len(internal)} sequences have internal stop codons "
        f"under icode = {code.number} ({code.name}), in {counted(len(columns), 'column')}; "
        f"{example}. {' '.join(remedies)} "
        "If the stops are real, replace them with NNN."
    )


def _join_genes(characters: np.ndarray, internal: np.ndarray, columns: np.ndarray) -> bool:
    """Whether most stops have ATG next, as where complete genes were put end to end."""
    following = characters.reshape(len(characters), -1, 3)[:, columns + 1][internal[:, columns]]
    return bool((following == tuple(b"ATG")).all(axis=1).mean() > 0.75)


def _other_readings(characters: np.ndarray, code: GeneticCode) -> list[str]:
    """A sentence on the genetic codes, and one on the frame, that would remove the stops."""
    codes = [other for other in map(genetic_code, range(N_CODES)) if STOP in other.translation]
    current, *by_code = _count_stops(characters, [code, *codes])
    remedies = []
    fitting = [
        f"{other.number} ({other.name})"
        for other, count in zip(codes, by_code, strict=True)
        if count <= _FITS * current
    ]
    if fitting:
        also = f", and also {', '.join(fitting[1:])}" if fitting[1:] else ""
        remedies.append(f"The genetic code may be wrong: the data fit icode = {fitting[0]}{also}.")

    reverse = _COMPLEMENT[characters[:, ::-1]]
    for strand, bases in (("", characters), (" of the reverse complement", reverse)):
        for shift in range(3):
            if _count_stops(bases[:, shift:], [code])[0] <= _FITS * current:
                remedy = f"the frame that starts at column {shift + 1}{strand} fits"
                return [*remedies, f"The reading frame may be wrong: {remedy}."]
    return remedies


def _count_stops(characters: np.ndarray, codes: list[GeneticCode]) -> list[int]:
    numbers = to_triplets(characters)
    triplets = distinct_triplets(numbers)
    return [int(np.count_nonzero(_internal_stops(numbers, triplets, code))) for code in codes]
