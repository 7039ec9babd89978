"""Show that reading takes time in proportion to the input, up to 5,000 x 10,000 codons.

python tests/studies/reading_time.py
"""

import os
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from control.study import control_text, write_study
from data.dialects import SENSE, pieces

from codeml_like.control.reader import Control
from codeml_like.data.errors import InputError

SHAPES = ((1250, 2500), (2500, 5000), (5000, 10_000))
CONTROL_BYTES = (60_000, 240_000, 960_000)
MOST_GROWTH = 8  # when the input grows fourfold; a quadratic reader would give 16


def fasta(rows):
    return "".join(f">s{i}\n" + "\n".join(pieces(row, 60)) + "\n" for i, row in enumerate(rows))


def named(rows):
    return "".join(f"s{i}  {row}\n" for i, row in enumerate(rows))


def sequential(rows):
    return f"{len(rows)} {len(rows[0])}\n{named(rows)}"


def interleaved(rows):
    first, *others = zip(*(pieces(row, 60) for row in rows), strict=True)
    return f"{len(rows)} {len(rows[0])}\n{named(first)}\n" + "\n\n".join(map("\n".join, others))


def nexus(rows):
    size = f"ntax={len(rows)} nchar={len(rows[0])}"
    return f"#NEXUS\nbegin data; dimensions {size}; matrix\n{named(rows)};\nend;\n"


def write_gene(layout, shape):
    """Random codons on a ladder, the deepest tree there is."""
    codons = np.random.default_rng(1).choice(np.array([*SENSE, "---"], "S3"), shape)
    tree = "(" * (shape[0] - 1) + "s0" + "".join(f",s{i}:0.1)" for i in range(1, shape[0]))
    write_study(alignment=layout([row.tobytes().decode() for row in codons]), tree=tree)


def write_odd_control(start, repeated, n_bytes):
    write_study(control=control_text() + start + repeated * (n_bytes // len(repeated)))


ODD_CONTROLS = {
    "repeated keys": ("", "noisy = 1\nnoisy = 2\n"),
    "unknown keys": ("", "nosy = 1\n"),
    "punctuation": ("", "-"),
    "digits": ("kappa = ", "9"),
    "quotes": ("kappa = ", "'\" "),
    "spaces": ("model = 2\nforeground = stem(", " "),
    "taxa": ("model = 2\nforeground = stem(", "ant, "),
    "models": ("models = ", "M3 (2) "),
    "tests": ("models = M0 M1a\ntests = ", "M0:M1a "),
    "file name": ("outfile = ", "a. "),
}


def seconds_to_read(may_fail):
    start = time.process_time()
    with suppress(*[InputError] * may_fail):
        Control("codeml.ctl").job()
    return time.process_time() - start


def is_linear(name, write, sizes, may_fail=False):
    times = []
    for size in sizes:
        write(size)
        times.append(seconds_to_read(may_fail))
    print(f"{name:16}" + "".join(f"{seconds:16.3f}" for seconds in times), flush=True)
    return times[-1] < MOST_GROWTH * max(times[-2], 0.01)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print("CPU seconds     " + "".join(f"{n} x {m}".rjust(16) for n, m in SHAPES))
        verdicts = [
            is_linear(layout.__name__, partial(write_gene, layout), SHAPES)
            for layout in (fasta, sequential, interleaved, nexus)
        ]
        print("\nControl file    " + "".join(f"{n} bytes".rjust(16) for n in CONTROL_BYTES))
        verdicts += [
            is_linear(name, partial(write_odd_control, *parts), CONTROL_BYTES, may_fail=True)
            for name, parts in ODD_CONTROLS.items()
        ]
    return 0 if all(verdicts) else "Some reading time grows faster than its input."


if __name__ == "__main__":
    sys.exit(main())
