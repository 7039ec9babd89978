"""The largest inputs that are accepted. Each is checked before memory is set aside for it."""

from .errors import InputError

MAX_FILE_BYTES = 1_000_000_000
MAX_CONTROL_BYTES = 1_000_000
MAX_SEQUENCES = 20_000  # the output holds a distance for every pair
MAX_COLUMNS = 30_000_000
MAX_CELLS = 600_000_000  # sequences times columns
MAX_PARTITIONS = 10_000
MAX_TREE_NODES = 1_000_000  # before pruning
MAX_LABEL = 10_000
MAX_CLADES = 100  # the largest label under a clade model
MAX_REPLICATES = 100_000
MAX_JOBS = 1_000_000  # in a batch
MAX_THREADS = 1024
MAX_SEED = 2**53


def check_limit(place: str, value: float, limit: int, things: str) -> None:
    if value > limit:
        raise InputError(
            f"{place}: {value:,.0f} {things} exceed the limit of {limit:,}. "
            "Check that number, or analyse the data in parts."
        )


def check_alignment_size(place: str, n_sequences: int, n_columns: int) -> None:
    if n_sequences < 2:
        raise InputError(f"{place}: an alignment needs at least 2 sequences, not {n_sequences}.")
    if n_columns < 1:
        raise InputError(f"{place}: the sequences have no bases.")
    check_limit(place, n_sequences, MAX_SEQUENCES, "sequences")
    check_limit(place, n_columns, MAX_COLUMNS, "columns")
    check_limit(place, n_sequences * n_columns, MAX_CELLS, "bases")
