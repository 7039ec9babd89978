"""The files of fixed names that aaDist asks for."""

import os
from pathlib import Path

import numpy as np

from ..data.dat_files import read_triangle
from ..data.errors import InputError
from ..data.limits import MAX_CONTROL_BYTES
from ..data.text import read_text

DISTANCE_FILES = ("grantham.dat", "miyata.dat", *(f"g1974{letter}.dat" for letter in "cpva"))


def read_distances(base: Path, number: int) -> np.ndarray:
    """The (20, 20) distances of aaDist = `number`, of either sign, over the largest of them."""
    name = DISTANCE_FILES[abs(number) - 1]
    if not os.path.exists(base / name):
        raise InputError(
            f"{name}: aaDist = {number} reads amino-acid distances from this file, which is not "
            f"in {base.absolute()}. Copy it there from PAML's dat folder."
        )
    text = read_text(base / name, name, MAX_CONTROL_BYTES, errors="replace")
    distances = read_triangle(text, name)[0]
    return distances / distances.max()
