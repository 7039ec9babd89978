"""Mutation fuzzing of control files: a damaged one gives a job or an InputError."""

import random
import time
from collections import Counter

from control.study import LABELLED, write_study
from control.writing import random_settings, write_control
from data.fuzzing import mutate

from codeml_like.control.reader import Control
from codeml_like.control.syntax import KEYS
from codeml_like.data.errors import InputError
from codeml_like.reports.files import check_outputs
from codeml_like.reports.job_description import describe_job

VALUES = [
    *("", "-1", "0", "1", "2", "3", "22", "0.5", "1e9", "1e-400", "9" * 400, "1,5", "nan", "'"),
    *("M3(0)", "M3(999)", "M8:M7", "M0:", "A", "free-ratio CmD", "each", "stem()", "stem(ant"),
    *("clade(ant, eel)", "2 maintree", ".", "..", "~", "~?", "gene.phy", "gene.nwk/x", "x" * 300),
]


def fuzz_control(seed, n_cases):
    """As `fuzz_readers`, in the current folder. No output file is touched."""
    outcomes, slowest = Counter(), 0.0
    for case in range(n_cases):
        rng = random.Random(f"{seed}/{case}")
        keys = random_settings(rng)[0]
        if rng.random() < 0.5:
            damaged = mutate(rng, write_control(rng, keys))
        else:
            keys |= {key: rng.choice(VALUES) for key in rng.sample(KEYS, rng.randint(1, 2))}
            damaged = write_control(rng, keys)
        write_study(tree=LABELLED, control=damaged or "\n")
        started = time.perf_counter()
        try:
            control = Control("codeml.ctl")
            check_outputs(control.output, control.inputs)
            job = control.job()
            assert job.models and job.datasets and list(describe_job(job, control.output))
            outcomes["control files read"] += 1
        except InputError as error:
            assert "\n" not in str(error), (str(error), damaged)
            outcomes["control files refused"] += 1
        except Exception as error:
            raise AssertionError(f"seed {seed}, case {case}: {damaged[:2000]!r}") from error
        slowest = max(slowest, time.perf_counter() - started)
    return outcomes, slowest
