"""What a job's options do to its fits."""

import adequacy_data
import genes
import numpy as np
import pytest

import codeml_like as cl
from codeml_like.analyses import codon_partitions
from codeml_like.analyses.boundary_tests import boundary_tests
from codeml_like.analyses.job import Dataset, GivenValues, Job
from codeml_like.analyses.monte_carlo import fingerprint
from codeml_like.analyses.replicates import job_for
from codeml_like.analyses.run import run_job
from codeml_like.analyses.site_objective import SiteObjective
from codeml_like.engine.parameters import LENGTHS, Parameter
from codeml_like.models.catalogue import choose_model

NEWICK = "((s1:0.2,s2:0.3):0.4,s3:0.2,s4:0.3);"
FASTA = genes.simulate(np.random.default_rng(0), NEWICK, 60, omegas=[[2.5]])
ALIGNMENT = genes.read_alignment(FASTA)
TREE = genes.read_tree(NEWICK, ALIGNMENT.names)


def job_of(name="M0", alignment=ALIGNMENT, trees=(TREE,), **options):
    return Job((Dataset(alignment, trees),), (choose_model(name),), **options)


@pytest.mark.parametrize("frozen", [True, False])
def test_values_held_in_a_tree_search_stay_in_its_final_fit(frozen):
    given = GivenValues("in.codeml", (7.0, 0.9), frozen)
    (result,) = run_job(job_of(trees=(), search=4, given=given)).datasets
    (fit,) = result.fits
    assert fit.vector[-2:] == pytest.approx(given.numbers)
    assert fit.log_likelihood == pytest.approx(result.search.best.log_likelihood, abs=1e-6)


@pytest.mark.parametrize("search", [0, 4])
def test_constant_is_fitted_as_closely_as_m0(search):
    m0, constant = (run_job(job_of(name, search=search)).datasets[0] for name in ("M0", "Constant"))
    assert constant.fits[0].log_likelihood == m0.fits[0].log_likelihood


def test_codon_partitions_start_from_the_lengths_of_the_tree(monkeypatch):
    starts, best_optimum = [], codon_partitions.best_optimum
    monkeypatch.setattr(
        codon_partitions,
        "best_optimum",
        lambda objective, own: starts.extend(own) or best_optimum(objective, own),
    )
    parted = ALIGNMENT._replace(partitions=np.arange(60) // 30)
    run_job(job_of(alignment=parted, tree_lengths="start"))
    assert TREE.lengths.tolist() in [start[LENGTHS].tolist() for start in starts]


def test_counted_distances_can_be_left_out():
    assert len(run_job(job_of()).datasets[0].counted) == 4
    assert run_job(job_of(), with_counted=False).datasets[0].counted == []


@pytest.mark.parametrize(
    "options", [{"scheduler": "tcp://somewhere:1"}, {"standard_errors": 1}, {"ancestors": 1}]
)
def test_stored_replicates_outlast_options_that_they_do_not_use(options):
    plain, other = (fingerprint(job_for(job, ()).describe) for job in (job_of(), job_of(**options)))
    assert plain == other


@pytest.mark.parametrize("model", ["M0", "HKY"])
def test_adequacy_is_refused_at_frozen_values(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = "in.codeml" if model == "M0" else "in.baseml"
    keys = f"seqfile = a\ntreefile = t\nseqtype = {int(model == 'M0')}\nmodels = {model}\n"
    files = {"a": FASTA, "t": NEWICK, given: "-1" + " 0.5" * 7}
    for name, text in (files | {"c.ctl": keys + "outfile = o\nanalysis = goldman-cox"}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(cl.InputError, match="must be fitted"):
        cl.run("c.ctl")


def test_adequacy_is_refused_for_each_foreground():
    with pytest.raises(cl.InputError, match="one foreground"):
        cl.goldman_cox(FASTA, NEWICK, "branch", foreground="each")


@pytest.mark.parametrize(("lower", "upper", "sign"), [(-3, 0, 1), (-3, -1, 1), (-0.2, 3, -1)])
def test_bounds_at_or_below_zero_are_reported(lower, upper, sign):
    @cl.site_model("Logs", {"y": cl.Bounded(lower, upper)})
    def model(y):
        return [0.5, 0.5], [np.exp(sign * y), 1]

    assert "y" in cl.fit(FASTA, NEWICK, model).document["datasets"][0]["fits"][0]["at_bounds"]


def test_a_negative_parameter_can_be_simulated_within_its_bounds():
    @cl.site_model("Logs", {"y": cl.Bounded(-3, 0)})
    def model(y):
        return [0.5, 0.5], [np.exp(y), 1]

    assert cl.simulate(tree=NEWICK, model=model, parameters={"kappa": 2, "y": -2}, codons=5)
    with pytest.raises(cl.InputError, match="in range"):
        cl.simulate(tree=NEWICK, model=model, parameters={"kappa": 2, "y": -4}, codons=5)
    assert not Parameter("omega", 1e-4, 999.0).admits(np.array([-1e-9]))


def test_a_test_of_two_bounds_needs_no_likelihood_for_each_branch(monkeypatch):
    random = np.random.default_rng(2)
    newick = genes.random_newick(random, 30, mark="")
    data = adequacy_data.site_data(adequacy_data.fasta(adequacy_data.simulate(random, newick, 200)))
    fits = [adequacy_data.fit(data, newick, name) for name in ("HKY", "HKY+I+G")]
    calls, evaluate = [], SiteObjective.evaluate
    monkeypatch.setattr(SiteObjective, "evaluate", lambda *a: calls.append(1) or evaluate(*a))
    (test,) = boundary_tests(data, fits, None)
    assert test.distribution == "chibar2(2; 0.295, 0.5, 0.205)"
    assert len(calls) < 10
