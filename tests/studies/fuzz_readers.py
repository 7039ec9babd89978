"""Fuzz the control, alignment and tree readers for longer than the test suite does.

python tests/studies/fuzz_readers.py [CASES] [SEED]
"""

import faulthandler
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from control.fuzzing import fuzz_control
from data.fuzzing import fuzz_readers

BATCH = 500
HANG_SECONDS = 120  # for a batch, which takes about one


def main(n_cases=20_000, seed=1):
    outcomes, slowest = Counter(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for batch in range(n_cases // BATCH):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            fuzz = fuzz_readers if batch % 3 else fuzz_control
            counts, seconds = fuzz(f"{seed}.{batch}", BATCH)
            outcomes += counts
            slowest = max(slowest, seconds)
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:8d}  {outcome}")
    print(f"No other outcome. The slowest case took {slowest:.3f} s.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
