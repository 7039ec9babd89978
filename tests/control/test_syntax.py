"""The grammar of a control file."""

import random
import re
from pathlib import Path

import pytest
from control.fuzzing import fuzz_control
from control.study import LABELLED, control_text, read_job, refused
from control.writing import random_settings, write_control

from codeml_like.control import syntax
from codeml_like.data.limits import MAX_CONTROL_BYTES
from codeml_like.models.frequencies import FREQUENCY_MODELS


def test_settings_read_back():
    for seed in range(300):
        rng = random.Random(seed)
        keys, models = random_settings(rng)
        text = write_control(rng, keys)
        job = read_job(tree=LABELLED, control=text)
        assert [choice.name for choice in job.models] == models, text
        assert job.matrix.frequencies == FREQUENCY_MODELS[keys["CodonFreq"]], text
        assert (job.matrix.fixed_kappa, job.seed) == (keys["kappa"], keys["seed"]), text
        assert job.datasets[0].alignment.code.number == keys["icode"], text
        assert all("labels" in warning for warning in job.warnings), text


def test_damaged_files_are_read_or_refused():
    outcomes, _ = fuzz_control(seed=0, n_cases=800)
    assert len(outcomes) == 2
    assert min(outcomes.values()) > 100


@pytest.mark.parametrize(
    ("lines", "phrases"),
    [
        ("NSsite = 2", ["line 6", "'NSsite'", "'NSsites'"]),
        ("nhmo = 1", ["line 6", "nhmo", "not a known key"]),
        ("Analysis of my gene", ["line 6", "key = value"]),
        ("fix omega = 1", ["key = value"]),
        ("model = 2 NSsites = 2", ["NSsites on a line of its own"]),
        ("fix_omega = 1; omega=1", ["omega on a line of its own"]),
        ("fix_omega = 1\nomega = 0,5", ["line 7", "omega = 0,5", "decimal point"]),
        ("kappa = 2,5", ["kappa = 2,5"]),
        ("fix_omega =  * no", ["fix_omega", "missing"]),
        ("NSsites =", ["NSsites", "missing"]),
        ("NSsites = 0-2", ["NSsites = 0-2"]),
        ("icode = 1.5", ["whole number"]),
        ("icode = 12", ["between 0 and 11"]),
        ("cleandata = yes", ["not a number"]),
        ("fix_kappa = 1\nkappa = 1e999", ["not a number"]),
        ("fix_kappa = 1\nkappa = -2", ["between 0"]),
    ],
)
def test_mistakes_are_named(lines, phrases):
    message = refused(control=control_text() + lines)
    assert all(phrase in message for phrase in ["codeml.ctl", *phrases]), message


@pytest.mark.parametrize(
    ("lines", "model", "phrase"),
    [
        ("fix_blenght = 0", "M0", "is read as fix_blength"),
        ("NSsites = 1\nNSsites = 2", "M2a", "line 7: NSsites is set again"),
        ("model = 1 2", "free-ratio", "only the first number"),
        ("NSsites = 1 and 2", "M1a", "ends before 'and'"),
        ("NSsites = 2\nmodels = M1a", "M1a", "models takes its place"),
        ("NSsites = 1\nfix_omega = 1", "M1a", "no omega to fix"),
    ],
)
def test_doubtful_lines_give_a_warning(lines, model, phrase):
    job = read_job(control=control_text() + lines)
    assert [choice.name for choice in job.models] == [model]
    (warning,) = job.warnings
    assert phrase in warning


def test_a_long_line_is_read_to_its_end():
    assert len(read_job(NSsites="0" + " " * 200_000 + "1").models) == 2


def test_a_huge_file_is_refused():
    assert "limit of 1,000,000" in refused(control=control_text() + "*" * MAX_CONTROL_BYTES)


def test_many_faulty_lines_cost_one_search_for_a_similar_key(monkeypatch):
    searches = []
    monkeypatch.setattr(syntax, "suggestion", lambda *words: searches.append(words) or "")
    assert "line 6" in refused(control=control_text() + "omage = 1\n" * 1000)
    assert len(searches) == 1


def test_many_repeats_give_one_warning():
    assert len(read_job(control=control_text() + "noisy = 1\nnoisy = 2\n" * 1000).warnings) == 1


def test_every_key_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "control-file.md").read_text("utf-8")
    first_cells = "".join(re.findall(r"^\|([^|]*)", page, re.MULTILINE))
    assert [key for key in syntax.KEYS if f"`{key}`" not in first_cells] == []
