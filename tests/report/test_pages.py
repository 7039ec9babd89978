import json
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from report.reporting import EXAMPLES, HOSTILE, Parsed, report_of, run, write_batch

from codeml_like.data.errors import InputError
from codeml_like.data.foreground import branch_name
from codeml_like.reports.conclusions import Evidence
from codeml_like.reports.html.sites import site_blocks
from codeml_like.reports.html.trees import branch_omegas, misfits_rooting
from codeml_like.reports.html.write import write_report
from codeml_like.reports.stored import read_result, site_rows


def stored(folder, result):
    (folder / "mlc.json").write_text(json.dumps(result))
    return folder / "mlc.json"


def test_page_and_figures_hold_names_as_text_and_need_no_other_file(hostile_run, tmp_path):
    page, *figures = write_report(str(hostile_run), tmp_path / "a.html", tmp_path / "figures")
    parsed = Parsed(page)
    assert [path.name for path in figures] == [
        "01-sites-A.svg",
        "02-tree-A.svg",
        "03-tree-branch.svg",
    ]
    assert set(HOSTILE) <= set(ElementTree.parse(figures[1]).getroot().itertext())
    assert all(parsed.texts.count(name) == 3 for name in HOSTILE)  # a warning and two trees
    for _, attributes in parsed.tags:
        assert not any(key == "src" or key.startswith("on") for key in attributes)
        assert all(value[0] == "#" for key, value in attributes.items() if key.endswith("href"))


def test_sites_are_drawn_at_the_users_columns(hostile_run, result):
    chart, table = site_blocks(str(hostile_run), 1, Evidence(result["datasets"][0]))
    rows = [row for row in site_rows(hostile_run) if (row["p_selected"] or 0) > 0.95]
    drawn = chart.figure.axes[0].lines[1].get_xdata()[::3]
    assert list(drawn) == [row["site"] + 2 for row in rows] == [int(r.cells[0]) for r in table.rows]


def test_the_foreground_has_its_own_omega(result):
    _, branch, _, fit = result["datasets"][0]["fits"]
    labels, (p0, p1, p2) = fit["branch_labels"], fit["parameters"]["proportions"]
    omega0, omega2 = (fit["parameters"][name] for name in ("omega0", "omega2"))
    means = np.array([(p0 * omega0 + p1) / (p0 + p1), p0 * omega0 + p1 + p2 * omega2])
    assert branch_omegas(fit) == pytest.approx(means[labels])
    assert branch_omegas(branch) == pytest.approx(np.array(branch["parameters"]["omegas"])[labels])


def test_an_earlier_file_without_its_sites_still_opens(result, tmp_path):
    dataset = result["datasets"][0]
    for entry in dataset["fits"] + dataset["tests"]:
        del entry["processes" if "null" in entry else "estimated"]
    text = report_of(stored(tmp_path, result)).text
    assert "Evidence of positive selection on the foreground" in text
    assert "for want of the .sites.tsv" in text


def test_many_data_sets_are_counted_and_a_few_shown(result, tmp_path, monkeypatch):
    monkeypatch.setattr("codeml_like.reports.html.result_page._MOST_IN_FULL", 1)
    strong = result["datasets"][0]
    weak = strong | {"tests": [test | {"p_value": 0.5} for test in strong["tests"]]}
    text = report_of(stored(tmp_path, result | {"datasets": [weak] * 200 + [strong]})).text
    assert "A_null : A is significant in 1 of 201 data sets." in text
    assert "Data set 201" in text and "Data set 1\n" not in text


def test_data_sets_in_doubt_count_as_significant(result, tmp_path, monkeypatch):
    monkeypatch.setattr("codeml_like.reports.html.result_page._MOST_IN_FULL", 0)
    sound = result["datasets"][0]
    doubted = sound | {"fits": [fit | {"converged": False} for fit in sound["fits"]]}
    text = report_of(stored(tmp_path, result | {"datasets": [doubted, sound, doubted]})).text
    assert "A_null : A is significant in 3 of 3 data sets, but in doubt in 2 of those." in text


@pytest.mark.parametrize(
    ("data", "settings", "tree", "expected"),
    [
        ("selected_sites", "seqtype = 1\nrunmode = -2", None, "Over 45 pairs, the median dN/dS"),
        ("selected_sites", "weighting = 0\ncommonf3x4 = 0", None, "Yang & Nielsen 2000"),
        ("selected_sites", "seqtype = 3\nmodel = 0\nrunmode = -2", None, "median distance"),
        ("two_epochs", "seqtype = 0\nanalysis = embedding\nreplicates = 2", None, "1 failed a"),
        (
            "selected_sites",
            "seqtype = 1\nmodels = M0 branch\nforeground = stem(s1)\nreplicates = 2\n"
            "generator = null\nanalysis = load parametric-bootstrap",
            "tree.nwk",
            "The real PRD against its load",
        ),
    ],
    ids=["pairs", "yn00", "distances", "embedding", "load"],
)
def test_other_kinds_of_result(tmp_path, data, settings, tree, expected):
    (tmp_path / "gene.fasta").write_bytes((EXAMPLES / f"data/{data}.fasta").read_bytes())
    assert expected in report_of(run(tmp_path, f"seqfile = gene.fasta\n{settings}", tree)).text


@pytest.mark.parametrize("root", ["", "outgroup = s1 s2"])
def test_extra_substitutions_are_drawn_on_their_own_branches(tmp_path, root):
    (tmp_path / "gene.fasta").write_bytes((EXAMPLES / "data/misaligned.fasta").read_bytes())
    settings = "seqtype = 0\nmodels = HKY\nanalysis = misfits goldman-cox\nreplicates = 2"
    outfile = run(tmp_path, f"seqfile = gene.fasta\n{settings}\n{root}", "five.nwk")
    dataset = read_result(outfile)["datasets"][0]
    entry, names = dataset["misfits"][0], dataset["sequences"]
    tree = misfits_rooting(Evidence(dataset), entry)
    drawn = [branch_name(tree, names, branch) for branch in range(tree.n_branches)]
    assert ["root", *drawn] == [branch["branch"] for branch in entry["branches"]]
    if root:
        _, *figures = write_report(str(outfile), None, tmp_path, "pdf")
        assert [path.read_bytes()[:4] for path in figures] == [b"%PDF"] * 4


def test_a_batch_tells_discoveries_doubts_and_failures(tmp_path):
    found = {"p_value": 1e-4, "q_value": 0.01, "n_selected_sites": 771}
    rows = [
        found | {"job": "sound"},
        found | {"job": "doubted", "doubt": "It did not converge.", "n_selected_sites": 772},
        {"job": "chance", "p_value": 0.04, "q_value": 0.06, "n_selected_sites": 773},
        {"job": "broken", "status": "failed", "message": "a stop codon"},
    ]
    write_batch(tmp_path, rows)
    texts = report_of(tmp_path).texts
    assert any("(A_null : A) is significant in 2 of 3 jobs" in text for text in texts)
    assert {"Strongest first: sound.", "FAILED: a stop codon", "771"} <= set(texts)
    assert not {"772", "773"} & set(texts)


@pytest.mark.parametrize("column", ["p_value", "q_value", "statistic", "prd", "lnL_alternative"])
def test_a_batch_with_a_damaged_number_is_refused(tmp_path, column):
    write_batch(tmp_path, [{"job": "gene", "null": None, column: "0,02"}])
    with pytest.raises(InputError, match="line 2: this is not a row as pycodeml writes it"):
        report_of(tmp_path)


def test_only_an_earlier_report_is_replaced(result, tmp_path):
    result["datasets"][0] |= {"fits": result["datasets"][0]["fits"][:1], "tests": []}
    path = stored(tmp_path, result)
    written = write_report(str(path), None, tmp_path)
    assert write_report(str(path), None, tmp_path) == written
    written[1].write_text("<?xml mine")
    (tmp_path / "link.html").symlink_to(path)
    for out, figures in ((path, None), (tmp_path / "link.html", None), (None, tmp_path)):
        with pytest.raises(InputError, match="left alone"):
            write_report(str(path), out, figures)
    assert read_result(path) == result and written[1].read_text() == "<?xml mine"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "data', "not complete JSON"),
        ("[1]", "not a result"),
        ('{"format": 2}', "Upgrade"),
        ('{"format": 1, "datasets": [{}]}', "lack 'fits'"),
    ],
)
def test_what_is_no_result_is_refused(tmp_path, text, cause):
    (tmp_path / "mlc.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        write_report(str(tmp_path / "mlc.json"))


def test_a_missing_extra_is_named(hostile_run, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(InputError, match=r"pip install '\.\[report\]'"):
        write_report(str(hostile_run))
