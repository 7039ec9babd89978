"""What the user may choose."""

from typing import NamedTuple

THRESHOLD = -0.1  # the paper's, for check 5
STATES = ("nucleotides", "dinucleotides")
PARTS = ("triads", "tetrads")


class EmbeddingOptions(NamedTuple):
    states: str = "nucleotides"
    threshold: float = THRESHOLD
    parts: tuple[str, ...] = ()  # none: triads, and the tetrad too if there are four sequences
    taxa: tuple[str, ...] = ()  # as written; none: all

    @property
    def default_replicates(self) -> int:
        """The paper's, as is the level."""
        return 1000 if self.states == "nucleotides" else 100


def level(n_replicates: int, states: str) -> float:
    """The paper relaxes the level for the few replicates that it runs on dinucleotides."""
    return 0.1 if states == "dinucleotides" and n_replicates < 1000 else 0.05
