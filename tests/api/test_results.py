"""Results are plain data: saved, pickled, printed and put into data frames."""

import json
import pickle
import sys
from pathlib import Path

import pytest

import codeml_like as cl
from codeml_like.reports.stored import site_rows


def test_saved_and_pickled_results_are_equal(result, gene, tree):
    loaded = cl.read_result(result.save("kept"))
    assert loaded == result == pickle.loads(pickle.dumps(result))
    assert loaded.fit("M2a") == pickle.loads(pickle.dumps(result.fit("m2a")))
    assert loaded.sites == list(site_rows("kept.json"))
    assert repr(loaded) == repr(result)
    cl.fit(gene, tree, "HKY").save("kept.json")
    assert not cl.read_result("kept").sites


def test_a_result_with_only_the_required_fields_opens(result):
    (dataset,) = json.loads(json.dumps(result.document["datasets"]))
    kept = {key: dataset[key] for key in ("alignment", "sequences", "n_sites", "fits", "tests")}
    Path("old.json").write_text(json.dumps({"format": 1, "warnings": [], "datasets": [kept]}))
    old = cl.read_result("old.json")
    assert (old.tests, old.load, old.sites) == (result.tests, [], [])
    assert old.fit("M0").lnL == result.fit("M0").lnL
    assert repr(old) == repr(result)


def test_tables_agree_with_each_other(result):
    fit = result.fit("M2a")
    assert fit.site_classes.column("weight") == fit.parameters["proportions"]
    assert fit.site_classes[-1]["omega"] == fit.parameters["omega2"]
    assert result.parameters.where(model="M2a", parameter="kappa").column("value") == [
        fit.parameters["kappa"]
    ]
    assert fit.branches.column("length") == fit.parameters["branch_lengths"]
    selected = [row["site"] for row in fit.sites if row["p_selected"] > 0.5]
    assert selected and selected == result.selected_sites.column("site")


def test_one_of_many_fits_must_be_named(gene, tree, result):
    with pytest.raises(cl.InputError, match=r"3 fits match .* M0, M1a, M2a"):
        result.fit()
    with pytest.raises(cl.InputError, match="no tests match"):
        result.test("M7", "M8")
    each = cl.fit(gene, tree, "M0 branch", foreground="each")
    assert each.fit("branch", foreground="c").branches.where(label=1).column("name") == ["c"]


def test_data_frames(result, gene, monkeypatch):
    assert result.fits.to_pandas().set_index("model").lnL["M2a"] == result.fit("M2a").lnL
    assert result.sites.to_pandas().p_selected.dtype == float
    assert "p_value" in result.load.to_pandas()
    assert len(cl.fit(gene, runmode=-2).pairs.to_pandas()) == 10
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ModuleNotFoundError, match="pip install pandas"):
        result.fits.to_pandas()


def test_protein_distances_name_their_pairs(gene):
    twins = {"a": gene["a"], "b": gene["b"], "twin": gene["a"]}
    pairs = cl.fit(twins, seqtype=3, runmode=-2, model=0).pairs
    assert [row["sequences"] for row in pairs if row["distance"] < 1e-3] == [["twin", "a"]]


def test_names_stay_text(gene):
    name = "<script>$x$\x1b[2J"
    sequences = {name: gene["a"], "b": gene["b"]}
    for shown in (cl.fit(sequences, runmode=-2), cl.read_alignment(sequences)):
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "<script" not in shown._repr_html_() and "$x$" not in shown._repr_html_()
        assert "<script>$x$\\x1b" in repr(shown)


def test_long_tables_print_short(result):
    assert repr(result.sites).endswith("... and 220 more rows")
    assert result.sites._repr_html_().count("<tr>") == 21
