import re
import signal

import pytest

from codeml_like.data.errors import InputError
from codeml_like.runner.executors import Outcome, Workers
from codeml_like.runner.journal import Journal
from codeml_like.runner.tasks import Runner


@pytest.mark.parametrize("workers", [1, 3])
def test_outcomes_come_in_order_with_failures_among_them(workers):
    outcomes = Runner(Workers(workers)).run("title", (6).__floordiv__, "work", 7)
    assert outcomes[1:] == [Outcome(6 // number, None) for number in range(1, 7)]
    assert "by zero" in outcomes[0].failure


def test_an_interrupted_run_repeats_nothing(tmp_path):
    done, stages = [], []

    def work(number):
        if len(done) == 3 and stop:
            raise KeyboardInterrupt
        done.append(number)
        return [number]

    runner, stop = Runner(Workers(1), Journal(tmp_path / "journal"), stages.append), True
    with pytest.raises(KeyboardInterrupt):
        runner.run("title", work, "work", 5)
    stop = False
    assert [outcome.value for outcome in runner.run("title", work, "work", 5)] == [
        [n] for n in done
    ]
    assert done == [0, 1, 2, 3, 4]
    assert re.fullmatch(r"title \[#{16}-{4}\] 4/5, about \d+ s left", stages[-2])


class Deadly:
    """Kills the process that unpickles it."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGKILL,)


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(InputError, match="worker process died"):
        Runner(Workers(2)).run("title", Deadly(), "work", 4)


def test_an_unwritable_journal_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        Runner(Workers(1), Journal(tmp_path / "absent" / "journal")).run("title", abs, "work", 1)
