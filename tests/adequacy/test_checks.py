"""Whole tests of adequacy, and the replicates behind them."""

import json

import adequacy_data as sites
import genes
import numpy as np
import pytest
from adequacy_data import FIVE
from running import pycodeml, read_json

from codeml_like.analyses.adequacy import ridge
from codeml_like.analyses.adequacy.reference import reference
from codeml_like.analyses.adequacy.run import check_outgroup, fitted_objective
from codeml_like.analyses.boundary_tests import boundary_tests
from codeml_like.analyses.site_job import SiteJob
from codeml_like.analyses.site_replicates import bootstrap_tests, site_source
from codeml_like.data.errors import InputError
from codeml_like.reports.adequacy_report import adequacy_json, adequacy_sections
from codeml_like.runner.executors import Workers
from codeml_like.runner.journal import Journal
from codeml_like.runner.tasks import Runner

ROOTED = "((((s1,s2),s3),s4),s5);"
COX = ("goldman-cox",)


@pytest.fixture
def letters():
    return sites.simulate(np.random.default_rng(1), FIVE, 1500)


def data_of(letters, **options):
    return sites.site_data(sites.fasta(letters), **options)


def test_planted_columns_are_found_by_their_numbers_in_the_file(letters):
    letters[0, :7], letters[2, 9] = "-", "R"
    planted = list(range(20, 120, 20))
    letters[:, planted] = np.array(list("GTAAC"))[:, None]
    result = sites.check(data_of(letters), FIVE, "HKY", 39, outgroup=(4,))
    assert (result.n_sites, result.n_dropped) == (1492, 8)
    complete = sites.fit(data_of(letters, clean=True), FIVE, "HKY")
    assert result.log_likelihood == pytest.approx(complete.log_likelihood)
    (found,) = json.loads(json.dumps(adequacy_json([result]), allow_nan=False))["misfits"]
    (own,) = (p for p in found["over_represented"] if p["pattern"] == "GTAAC")
    assert own["columns"] == [column + 1 for column in planted]
    assert sum(own["turned_into"].values()) == own["supply"] == 5
    for parts in (found["branches"], found["over_represented"]):
        assert sum(part["extra_substitutions"] for part in parts) == found["extra_substitutions"]
    assert found["p_value"] <= 0.05
    assert min(branch["p_value"] for branch in found["branches"]) <= 0.05


def test_a_true_model_passes_and_a_false_one_fails(letters):
    true, false = (sites.check(data_of(letters), FIVE, name, 39) for name in ("HKY", "JC"))
    assert min(true.goldman_cox.reference.p_value, true.misfits.overall.p_value) > 0.05
    assert false.goldman_cox.reference.p_value == 1 / 40
    assert false.misfits.overall.p_value <= 0.05


def test_only_the_overall_p_value_changes_the_topology():
    short = "(((s1:0.04,s2:0.06):0.002,s3:0.08):0.002,s4:0.1,s5:0.2);"
    data = data_of(sites.simulate(np.random.default_rng(3), short, 800))
    found = sites.check(data, short, "HKY", 30).misfits
    n_changed = np.not_equal(found.overall.draws, found.fixed_topology.draws).sum()
    assert 0 < n_changed <= found.n_rearranged < 30


def test_a_wrong_tree_is_pointed_out(letters):
    warnings = []
    sites.check(data_of(letters), "(((s1,s3),s2),s4,s5);", "HKY", 1, warn=warnings.append)
    assert "may be the tree's" in warnings[0]


@pytest.mark.parametrize(
    ("newick", "outgroup", "expected"),
    [
        ("((s1,s2),(s3,(s4,s5)));", (4,), ("tree", ("s1", "s2"))),
        (FIVE, (3, 4), ("outgroup", ("s4", "s5"))),
        (FIVE, (), ("midpoint", ("s5",))),
    ],
)
def test_the_root(letters, newick, outgroup, expected):
    found = sites.check(data_of(letters), newick, "HKY", 1, outgroup=outgroup).misfits
    assert (found.rooted_by, found.outgroup, found.df) == (*expected, 11)


@pytest.mark.parametrize("outgroup", [(0, 4), (0, 1, 2, 3, 4)])
def test_an_outgroup_must_be_one_side_of_a_branch(outgroup):
    with pytest.raises(InputError, match="outgroup"):
        check_outgroup(sites.tree_of(FIVE), outgroup)


def test_an_infeasible_matching_is_an_outcome():
    random = np.random.default_rng(3)
    newick = genes.random_newick(random, 40)
    result = sites.check(data_of(sites.simulate(random, newick, 300)), newick, "HKY", 3)
    found = adequacy_json([result])
    (misfits,) = found["misfits"]
    assert misfits["supply"] > misfits["capacity"] and not misfits["feasible"]
    assert misfits["extra_substitutions"] is misfits["p_value"] is None
    assert found["goldman_cox"][0]["p_value"]
    assert "infeasible" in adequacy_sections([result], brief=False)[0][2]


def test_without_a_complete_column_only_goldman_cox_runs(letters):
    letters[np.arange(1500) % 5, np.arange(1500)] = "-"
    with pytest.raises(InputError, match="goldman-cox alone"):
        sites.check(data_of(letters), FIVE, "HKY", 1)
    test = sites.check(data_of(letters), FIVE, "HKY", 19, COX).goldman_cox
    assert test.reference.median == pytest.approx(test.statistic, rel=0.15)


@pytest.mark.parametrize("name", ["JC", "HKY+I+G", "UNREST"])
@pytest.mark.parametrize("rows", [["ACGTAC", "ACGTTC"], ["AAAA"] * 4, ["A", "C", "G"]])
def test_the_least_data(name, rows):
    newick = {2: "(s1,s2);", 3: "(s1,s2,s3);", 4: "((s1,s2),s3,s4);"}[len(rows)]
    warnings = []
    result = sites.check(data_of(rows), newick, name, 2, warn=warnings.append)
    assert not warnings and result.goldman_cox.reference.p_value
    assert adequacy_sections([result], brief=False)


@pytest.mark.parametrize(
    "options", [{"timing": "fix"}, {"timing": "scale"}, {"compression": "none"}]
)
def test_other_options_of_the_fit(letters, options):
    found = sites.check(data_of(letters, **options), FIVE, "HKY+G", 3).misfits
    assert found.overall.n_failed == 0 and len(found.inside) < 300


def test_goldman_cox_takes_partitions_and_clocks(letters):
    clocklike = "((((s1:.05,s2:.05):.05,s3:.1):.05,s4:.15):.05,s5:.2);"
    random, partitions = np.random.default_rng(4), np.arange(1500) // 750
    halves = np.hstack([sites.simulate(random, clocklike, 750, kappa=k) for k in (1, 20)])
    p_values = [
        sites.check(data, ROOTED, "HKY", 19, COX).goldman_cox.reference.p_value
        for own in (True, False)
        for data in [data_of(halves, partitions=partitions, timing="clock", own_parameters=own)]
    ]
    assert p_values[0] > p_values[1] == 0.05


def test_replicates_depend_on_the_seed_alone_and_resume(letters, tmp_path):
    def draws(runner, count=4, **keys):
        result = sites.check(data_of(letters), FIVE, "HKY+G", count, runner=runner, **keys)
        return result.goldman_cox.reference.draws, result.misfits.overall.draws

    path = tmp_path / "journal"
    first = draws(Runner())
    draws(Runner(Workers(2), Journal(path)), 2)
    assert draws(Runner(Workers(1), Journal(path))) == first
    assert len(path.read_text().split("\n")) == 1 + 4
    assert draws(Runner(Workers(1), Journal(path)), seed=2) != first


def test_the_ridge_is_measured_from_many_invariant_sites_whatever_the_starts(letters, monkeypatch):
    data, held = data_of(letters), []
    objective, values = fitted_objective(data, sites.fit(data, FIVE, "HKY+I+G"))
    # As under REVaa, each start of the rates comes with several of the matrix.
    monkeypatch.setattr(type(objective.chains[0]), "other_starts", lambda *_: [values])
    monkeypatch.setattr(ridge, "_held", lambda _, at, *__: held.append(at) or {"p_invariant": 0})
    ridge.survey(objective, values)
    assert held[0]["p_invariant"] > 0.3


def test_p_values_leave_out_what_is_infeasible_but_not_many_failures():
    assert reference(5, [1, 5, 7, None], n_failed=0).p_value == 3 / 4
    assert reference(5, [1, 5, 7, None], n_failed=1).p_value is None


def test_replicates_have_the_gaps_and_partitions_of_the_data(letters):
    letters[1, 5:50], letters[3, 70] = "N", "Y"
    letters[:, 1::2] = letters[4, 1::2]
    data = data_of(letters, partitions=np.arange(1500) % 2)
    drawn = site_source(data, sites.fit(data, FIVE, "HKY")).draw(np.random.default_rng(5))
    assert ((drawn.states < 0) == (data.alignment.states < 0)).all()
    differs = drawn.states[0] != drawn.states[4]
    assert differs[1::2].mean() < 0.01 < 0.15 < differs[::2].mean()


def test_counts_of_patterns_are_drawn_as_sites_are(letters):
    data, random = data_of(letters), np.random.default_rng(6)
    source = site_source(data, sites.fit(data, FIVE, "GTR+G"))
    assert source.tabulated().table
    first, second = (
        sum(np.bincount(4 ** np.arange(5) @ own.draw(random).states, None, 1024) for _ in range(50))
        for own in (source, source.tabulated())
    )
    is_common = first + second > 20
    assert ((first - second)[is_common] ** 2 / (first + second)[is_common]).mean() < 1.25


def test_the_bootstrap_of_a_test_follows_its_chi2(letters):
    letters[0, 3] = "R"
    data = data_of(letters)
    fits = [sites.fit(data, FIVE, name) for name in ("F81", "HKY", "TN93")]
    tests, job = list(boundary_tests(data, fits, None)), SiteJob((), (), replicates=39)
    results = bootstrap_tests(job, data, tests, Runner(), genes.ignore)
    assert [result.generator for result in results] == ["F81", "F81", "HKY"]
    for result in results:
        df = result.test.df
        assert np.mean(result.draws) == pytest.approx(df, abs=3 * np.sqrt(2 * df / 39))
        assert result.observed == pytest.approx(result.test.statistic, rel=0.01, abs=0.3)
    assert [result.exceeds for result in results] == [True, True, False]


def test_goldman_cox_on_codons(tmp_path):
    newick = "((s1:0.4,s2:0.5)#1:0.2,s3:0.5,s4:0.6);"
    text = genes.simulate(np.random.default_rng(7), newick, 400, (0.7, 0.3), ((0.01,), (3,)))
    (tmp_path / "gene.fasta").write_text(text.replace("TTT", "TTY", 1))
    (tmp_path / "tree.nwk").write_text(newick)
    (tmp_path / "codeml.ctl").write_text(
        "seqfile = gene.fasta\ntreefile = tree.nwk\noutfile = out\nseqtype = 1\nCodonFreq = 2\n"
        "cleandata = 0\nmodels = branch M3(2)\nanalysis = goldman-cox\nreplicates = 9\n"
    )
    assert pycodeml(tmp_path, "run").returncode == 0
    false, true = read_json(tmp_path, "out")["datasets"][0]["goldman_cox"]
    assert (false["model"], true["model"]) == ("branch", "M3(2)")
    assert false["failed"] == true["failed"] == 0
    assert true["null_median"] == pytest.approx(true["statistic"], rel=0.1)
    assert false["statistic"] > true["statistic"]
