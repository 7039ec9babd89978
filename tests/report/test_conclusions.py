"""Sites are called selected only under a test that stands."""

import pytest

from codeml_like.reports.batch_rows import job_rows
from codeml_like.reports.conclusions import CAUTION, FOUND, NOT_FOUND, Evidence
from codeml_like.reports.findings import findings


@pytest.fixture
def parts(result):
    dataset = result["datasets"][0]
    test = next(test for test in dataset["tests"] if test["alternative"] == "A")
    return dataset, test, *dataset["fits"][2:]


def test_a_sound_test_names_its_sites_by_the_users_columns(parts, hostile_run):
    dataset, test, _, fit = parts
    finding = Evidence(dataset).finding(test)
    first = next(site for site in fit["selected_sites"] if site["probability"] > 0.95)
    assert finding.tone == FOUND
    assert f": {first['site'] + 2}{first['residue']}, " in finding.details[1]
    summary = " ".join(hostile_run.with_suffix(".summary.txt").read_text().split())
    assert all(sentence in summary for sentence in (finding.headline, *finding.details))


@pytest.mark.parametrize(
    "flaw", ["p", "holm", "load", "bootstrap", "null", "omega", "other test", "frozen"]
)
def test_a_flaw_withholds_the_sites(parts, flaw):
    dataset, test, null, fit = parts
    simulated = test | {"p_value": 0.4, "replicates": 99, "failed": 0}
    target, change = {
        "p": (test, {"p_value": 0.06}),
        "holm": (test, {"p_value_holm": 0.06}),
        "load": (dataset, {"load": [simulated | {"exceeds_load": False, "verdict": "Load."}]}),
        "bootstrap": (dataset, {"parametric_bootstrap": [simulated]}),
        "null": (null, {"converged": False}),
        "frozen": (null, {"starts": 0}),
        "omega": (fit["site_classes"], {"omegas": [[0.1, 1.0]] * 4}),
        "other test": (dataset, {"tests": [test, test | {"null": "M0", "p_value": 0.5}]}),
    }[flaw]
    target.update(change)
    evidence = Evidence(dataset)
    assert evidence.finding(test).tone == (NOT_FOUND if flaw in ("p", "holm") else CAUTION)
    assert evidence.site_doubt(fit)
    assert not any("selected" in text for found in findings(evidence) for text in found.details)


def test_a_batch_doubts_a_test_by_its_raw_p_value(parts, result):
    def doubt():
        rows = job_rows("gene", None, result).summary
        return next(row["doubt"] for row in rows if row["alternative"] == "A")

    _, test, null, _ = parts
    test |= {"p_value": 0.01, "p_value_holm": 0.2}
    assert not doubt()
    null["converged"] = False
    assert doubt() == "A_null did not converge, so the gain may be overstated."


def test_sites_without_a_test_are_not_selected(parts):
    dataset, *_, fit = parts
    assert "no test" in Evidence(dataset | {"tests": []}).site_doubt(fit)


def test_an_unfinished_alternative_gives_no_verdict_and_comes_first(parts):
    dataset, test, _, fit = parts
    test["p_value"], fit["converged"] = 0.5, False
    first, second, *_ = findings(Evidence(dataset))
    assert first.headline == "A fit did not converge: A."
    assert second.headline.startswith("No verdict on positive selection")
