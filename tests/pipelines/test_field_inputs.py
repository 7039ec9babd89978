"""Whole runs on files as people save them."""

import shutil
from pathlib import Path

import pytest
from control.study import (
    LABELLED,
    NAMES,
    SEQUENCES,
    TREE,
    control_text,
    fasta,
    fits,
    phylip,
    refused,
    run_study,
)
from running import pycodeml
from shared import SHARED, needs_shared


def expected_rows():
    for base in (SHARED / "field-inputs", SHARED / "field-inputs" / "optima"):
        lines = (base / "expected.tsv").read_text().splitlines()[1:] if base.is_dir() else []
        for name, outcome, value in (line.split("\t") for line in lines):
            yield pytest.param(base / name, outcome, value, id=name)


@needs_shared
@pytest.mark.parametrize(("source", "outcome", "value"), list(expected_rows()))
def test_reference_folder(source, outcome, value):
    for path in filter(Path.is_file, source.rglob("*")):
        path.relative_to(source).parent.mkdir(exist_ok=True)
        shutil.copyfile(path, path.relative_to(source))
    process = pycodeml(".", "codeml.ctl")
    found = [line for line in Path("mlc").read_text().splitlines() if line.startswith("lnL")]
    if outcome == "error":
        assert (process.returncode, found, process.stderr.count("\n")) == (1, [], 1)
        assert all(phrase.lower() in process.stderr.lower() for phrase in value.split(";"))
    else:
        assert (process.returncode, process.stderr) == (0, "")
        assert float(found[0].split()[-2]) == pytest.approx(float(value), abs=1e-3)


def each_file(change):
    texts = {"alignment": phylip(SEQUENCES), "tree": TREE + "\n", "control": control_text()}
    return {key: change(text) for key, text in texts.items()}


def renamed(title, tip=None, write=phylip):
    tree = TREE
    for name in NAMES:
        tree = tree.replace(name, (tip or title).format(name))
    return {"alignment": write({title.format(n): s for n, s in SEQUENCES.items()}), "tree": tree}


def each_row(change):
    return {"alignment": phylip({name: change(bases) for name, bases in SEQUENCES.items()})}


def with_codon(codon, names=("cod",)):
    """The gene with another tenth codon in some sequences."""
    rows = {name: SEQUENCES[name][:27] + codon + SEQUENCES[name][30:] for name in names}
    return {"alignment": phylip(SEQUENCES | rows)}


def with_sister(bases):
    tree = TREE.replace("eel", "(eel, elver)")
    return {"alignment": phylip(SEQUENCES | {"elver": bases}), "tree": tree}


def labelled(mark, other=""):
    return {"tree": f"((ant, bee){mark}, (cod, doe){other}, eel);", "model": 2}


def with_lengths(short, long):
    tree = f"((ant:{long}, bee:{long}):{short}, (cod:{long}, doe:{long}):{short}, eel:{long});"
    return {"tree": tree, "fix_blength": 2}


INTERLEAVED = (
    "5 180\n"
    + "".join(f"{name}  {bases[:90]}\n" for name, bases in SEQUENCES.items())
    + "".join(f"\n{bases[90:]}" for bases in SEQUENCES.values())
)
FIGTREE = "((ant[&!color=#ff0000], bee)[&range={1,2}], (cod, doe), eel);"
STAR = {"tree": "(ant:1, bee:1, cod:1, doe:1, eel:1);", "fix_blength": 2}

# A study as saved, the same study written plainly, and a phrase of its warning.
READABLE = {
    "windows line ends": (each_file(lambda text: text.replace("\n", "\r\n")), {}, None),
    "byte-order marks": (each_file(lambda text: "\ufeff" + text), {}, None),
    "tabs": (each_file(lambda text: text.replace("  ", "\t").replace(" = ", "\t=\t")), {}, None),
    "one space": ({"alignment": phylip(SEQUENCES, " ")}, {}, None),
    "long names": (renamed("{}" + "_isolate" * 16), {}, None),
    "database names": (renamed("gi|{}.2"), {}, None),
    "quoted names": (renamed("{}:1-9(+)", "'{}:1-9(+)'", fasta), {}, None),
    "descriptions": (renamed("{} partial cds", "{}", fasta), {}, None),
    "lower-case RNA": (each_row(lambda bases: bases.replace("T", "U").lower()), {}, None),
    "interleaved": ({"alignment": INTERLEAVED}, {}, None),
    "last codon a stop": (each_row(lambda bases: bases + "TAA"), {}, "stop"),
    "internal stop": (with_codon("TAG"), with_codon("???", NAMES), "'cod'"),
    "frameshift mark": (with_codon("A!!"), with_codon("ANN"), "!"),
    "partial gap": (with_codon("A--"), with_codon("ANN"), None),
    "gap columns": (each_row(lambda bases: bases[:9] + "------" + bases[9:]), {}, None),
    "gap sequence": (with_sister("-" * 180), {}, "'elver'"),
    "surplus tip": ({"tree": TREE.replace("eel", "(eel, fox)")}, {}, "'fox'"),
    "support values": ({"tree": TREE.replace("),", ")91.2/99:0.1,")}, {}, None),
    "NHX": ({"tree": TREE.replace(",", "[&&NHX:D=N],")}, {}, None),
    "FigTree": ({"tree": f"#NEXUS\nbegin trees;\ntree t = [&U] {FIGTREE}\nend;"}, {}, None),
    "tree header": ({"tree": f"5 1\n{TREE}"}, {}, None),
    "no semicolon": ({"tree": TREE[:-1]}, {}, None),
    "label after support": (labelled("88#1", "#1"), labelled(" #1", " #1"), None),
    "HyPhy set": (labelled("Node2{Foreground}"), labelled(" #1"), None),
    "label before length": (labelled("#1:0.2"), labelled(" #1"), None),
    "label after length": (labelled(":0.2 #1"), labelled(" #1"), None),
    "exponents": (with_lengths("1e-05", "3.0E-1"), with_lengths("0.00001", "0.3"), None),
    "polytomy": (STAR, with_lengths(0, 1), None),
    "labels without a branch model": ({"tree": LABELLED}, {}, "labels are unused"),
}


@pytest.mark.parametrize(("saved", "plain", "warning"), READABLE.values(), ids=READABLE)
def test_result_is_that_of_the_plain_files(saved, plain, warning):
    expected = fits(run_study(**plain))[0]["lnL"]
    result = run_study(**saved)
    assert fits(result)[0]["lnL"] == pytest.approx(expected, abs=1e-4)
    assert warning in " ".join(result["warnings"]) if warning else not result["warnings"]
    text = Path("mlc").read_text()
    assert all(name in text for name in result["datasets"][0]["sequences"])


def test_identical_sequences_are_both_kept():
    result = run_study(**with_sister(SEQUENCES["eel"]))
    assert fits(result)[0]["np"] == 9 + 2
    assert "elver = eel" in result["warnings"][0]


def test_paths_with_spaces():
    Path("raw data").mkdir()
    Path("raw data/first gene.fa").write_text(fasta(SEQUENCES))
    assert fits(run_study(seqfile="raw data/first gene.fa")) == fits(run_study())


NUMBERED = dict(zip("21435", SEQUENCES.values(), strict=True))
UNREADABLE = {
    "numbers as names": ({"alignment": phylip(NUMBERED), "tree": "((1,3),(2,4),5);"}, "ambiguous"),
    "broken codon": (each_row(lambda bases: bases + "A"), "181 columns"),
    "one name twice": ({"alignment": phylip(SEQUENCES).replace("doe", "bee")}, "'bee'"),
    "missing tip": ({"tree": "(ant, bee, (cod, doe));"}, "'eel'"),
    "no label": ({"model": 2}, "gene.nwk: the branch model needs a branch label"),
    "misspelt key": ({"modle": 2}, "'modle'"),
    "decimal comma": ({"fix_kappa": 1, "kappa": "2,5"}, "kappa = 2,5"),
    "no seqtype": ({"seqtype": None}, "seqtype"),
    "mitochondrial code": (each_row(lambda bases: bases[:30] + "TGA" * 3 + bases[30:]), "icode"),
}


@pytest.mark.parametrize(("study", "phrase"), UNREADABLE.values(), ids=UNREADABLE)
def test_cause_is_named_and_no_result_is_written(study, phrase):
    assert phrase in refused(**study)
    assert Path("mlc").read_text() == ""
