"""Where a run's files go, and what PAML's layout needs to know beyond the results."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

SIDE_FILES = ("rst", "rst1", "rub", "2NG.dN", "2NG.dS", "2NG.t")
TREE_FILES = ("lnf",)
PAIR_FILES = ("2ML.dN", "2ML.dS", "2ML.t")
VERBOSE_FILES = ("4fold.nuc",)
SUFFIXES = (".json", ".summary.txt", ".sites.tsv")


def is_stream(path: Path) -> bool:
    """Whether a path is a device or a pipe, which cannot be replaced or have files beside it."""
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    # /dev/stdout passes for a plain file when it is redirected to one.
    return not stat.S_ISREG(mode) or str(path.parent) in ("/dev", "/dev/fd", "/proc/self/fd")


class OutputOptions(NamedTuple):
    folder: Path  # of the files whose names are fixed
    outfile: Path
    pairwise: bool = False
    verbose: int = 1
    seqfile: str = ""  # as the user wrote them
    treefile: str = ""

    @property
    def journal(self) -> Path:
        """The finished replicates, which outlive a run so that the next can use them."""
        return Path(f"{self.outfile}.replicates")

    def paths(self) -> dict[str, Path]:
        """Every file of the run, by its fixed name or suffix. The main file, "", comes last."""
        names = SIDE_FILES + (PAIR_FILES if self.pairwise else TREE_FILES)
        paths = {name: self.folder / name for name in names + VERBOSE_FILES * (self.verbose > 0)}
        if not is_stream(self.outfile):
            paths |= {suffix: Path(f"{self.outfile}{suffix}") for suffix in SUFFIXES}
        return paths | {"": self.outfile}
