import pytest
from data.reading import no_warning, read_rows, refusal, rows

from codeml_like.data.alignment_reader import read_alignments

X, Y = "ATGAAACCCGGGTTTACGCATGAC", "ATGAAGCC-GGGTTCACRCATNNN"
CLEAN = [("ant", X), ("bee", Y)]
PLAIN = f"2 24\nant  {X}\nbee  {Y}\n"
PROTEIN = "MKVLILFEPQWERTYIPASDFHKLLEEQ"


def nexus(matrix, options="", nchar=24):
    return (
        f"#NEXUS\nbegin data;\ndimensions ntax=2 nchar={nchar};\nformat {options};\n"
        f"matrix\n{matrix}\n;\nend;\n"
    )


SAME_AS_CLEAN = {
    "tabs": f"2\t24\nant\t{X}\nbee\t{Y}",
    "single space": f"2 24\nant {X}\nbee {Y}",
    "no-break spaces": f"2\u00a024\nant\u00a0{X[:9]}\u00a0{X[9:]}\nbee\u00a0{Y}",
    "lower case and U": f"2 24\nant  {X.lower()}\nbee  {Y.replace('T', 'u')}",
    "interleaved, no flag": f"2 24\nant  {X[:12]}\nbee  {Y[:12]}\n\n{X[12:]}\n{Y[12:]}\n",
    "names repeated": f"2 24\nant {X[:12]}\nbee {Y[:12]}\n\nant {X[12:]}\nbee {Y[12:]}\n",
    "names first, with rulers": f"2 24 I\nant\nbee\n1\n{X[:12]}\n{Y[:12]}\n13\n{X[12:]}\n{Y[12:]}",
    "wrong flag": f"2 24 I\nant\n{X}\nbee\n{Y}\n",
    "position numbers": f"2 24\nant\n{X[:12]} 12\n{X[12:]} 24\nbee\n{Y} [24]\n",
    "remarks": f"# gene 1\n2 24 [by eye]\nant  {X} // from Smith\nbee  {Y} * new\n\nNotes.\n",
    "header over FASTA": f"2 24\n>ant\n{X}\n>bee\n{Y}\n",
    "codon positions": PLAIN.replace("24", "24 GC"),
    "FASTA": f"; old comment\n\n> ant \n{X[:7]}\n;more\n{X[7:]}\n\n >bee\n{Y}\n//\nnotes",
    "FASTA files joined": f">ant\n{X}>bee\n{Y.replace('-', '~')}",
    "NEXUS symbols": nexus(
        f"ant {X}\n'bee' ::::[x]:GCC.GGGTTCAC{{AG}}CATNNN", "gap=. matchchar=: missing=N"
    ),
    "NEXUS blocks reordered": nexus(
        f"ant {X[:12]}\nbee {Y[:12]}\n\nbee {Y[12:]}\nant {X[12:]}", "interleave=yes"
    ),
    "NEXUS from HyPhy": "#NEXUS\nBEGIN TAXA; TAXLABELS 'ant' 'bee'; END;\nBEGIN CHARACTERS;\n"
    f"DIMENSIONS NCHAR = 24; FORMAT NOLABELS;\nMATRIX\n {X}\n {Y}\nEND;",
}


@pytest.mark.parametrize("dialect", SAME_AS_CLEAN)
def test_dialect_gives_the_clean_result(dialect):
    assert read_rows(SAME_AS_CLEAN[dialect]) == CLEAN


@pytest.mark.parametrize(
    ("names", "template"),
    [
        (["long" * 40, "gi|12|a.1"], "2 24\n{}  {X}\n{}  {Y}"),
        (["2", "1"], "2 24\n\n{}\n{X}\n\n{}\n{Y}"),
        (["Apis mellifera", "Felis cat"], "2 24\n{} {X}\n{} {Y}"),
        (["Salmo trut", "Gadus"], "2 24\n{:10}{X}\n{:10}{Y}"),
        (["a:1-24(+) kinase, partial", "b  cat"], ">{}\n{X}\n>{}\n{Y}"),
    ],
)
def test_names_are_kept_whole(names, template):
    assert read_rows(template.format(*names, X=X, Y=Y)) == list(zip(names, [X, Y], strict=True))


@pytest.mark.parametrize(
    ("text", "expected", "phrase"),
    [
        (PLAIN.replace("NNN", "!!N"), CLEAN, "'!' (a frameshift mark) was read as N in 'bee'"),
        (PLAIN.replace("NNN", "xXN"), CLEAN, "'X'"),
        (PLAIN.replace("NNN", "NNNTAG"), CLEAN, "3 bases beyond the declared length, 24"),
        (f">ant\n{X}\n>bee\n...{Y[3:]}", CLEAN, "'.' was read as the first"),
        (f"{PLAIN}fly  {X}\n", CLEAN, "line 4: what follows looks like more sequence"),
        (f"{PLAIN}\nTAA\nTGA\n", CLEAN, "line 5: there are more bases"),
        (PLAIN * 2, CLEAN, "line 4: another data set"),
        # Ten columns of name would fit these exactly, by swallowing the first codon.
        (f"2 24\nant_1  {X}TAA\nbee_1  {Y}TAA", [("ant_1", X), ("bee_1", Y)], "3 bases"),
        (f"2 24\nant_1234 {X}C\nbee_1234 {Y}C", [("ant_1234", X), ("bee_1234", Y)], "1 base "),
    ],
)
def test_repairs_are_reported(text, expected, phrase):
    warnings = []
    assert read_rows(text, warnings.append) == expected
    assert len(warnings) == 1
    assert phrase in warnings[0]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        (" \n", ["no sequences"]),
        ("CLUSTAL W\n\nant ATG", ["line 1", "CLUSTAL", "FASTA"]),
        (PLAIN.replace("24", "24 taxa"), ["line 1", "'taxa'"]),
        (PLAIN.replace("bee", "ant"), ["1 and 2", "'ant'"]),
        (PLAIN.replace("2 24", "3 24"), ["after 2 sequences", "3 are declared"]),
        (PLAIN.replace("2 24", "2 8"), ["count codons", "24"]),
        (PLAIN.replace("CC-", "CC*"), ["line 3", "'bee'", "'*' at column 9"]),
        (PLAIN.replace("CC-", "CC\u2013"), ["line 3", "column 9"]),
        (PLAIN.replace("AAACCC", "AACCC"), ["'ant' has 23 columns"]),
        (PLAIN.replace("AAGCC", "AAGGGGCC"), ["line 3", "'bee' has 27 columns"]),
        (PLAIN.replace("NNN", "NNN ACR"), ["'bee' has 27 columns"]),
        ("2 6 I\nant  ATG\nbee  ATG\nAAA\nAAA\nCCC", ["line 6", "repeated line"]),
        (PLAIN.replace("ATGAAA", "...AAA"), ["first sequence", "column 1"]),
        (f"2 24\nant  {X}\nFelis cat  {Y[3:]}", ["'Felis cat' has 21"]),
        (f"2 24\nant         {X}\nChimpanzees {Y[1:]}", ["'Chimpanzees' has 23"]),
        (f"2 12\nant\n{X[:12]}\n{X[12:]}\nbee\n{Y}", ["line 4", "name of sequence 2"]),
        (f">ant\n{X}\n>bee\n{Y[3:]}\n>fly\n{X}", ["line 3", "'bee' has 21", "aligned"]),
        (f">ant\n{X}\n>bee\nATG\nAJG", ["line 5", "'J' at column 5"]),
        (f">ant\n{X}\n>\n{Y}", ["line 3", "name"]),
        (f">ant\n{X}", ["at least 2"]),
        (f">ant\n{PROTEIN}\n>bee\n{PROTEIN}", ["protein"]),
        (f"2 28\nant  {PROTEIN}\nbee  {PROTEIN}", ["protein"]),
        (nexus("ant MK\nbee MK", "datatype=protein", 2), ["protein"]),
        (nexus(f"ant {X}\nbee {Y}\nfly {X}"), ["line 8", "NTAX"]),
        (nexus(f"ant {X} [oops\nbee {Y}"), ["line 6", "closing"]),
        (nexus("1 AA\n2 CC", "transpose", 2), ["transposed"]),
        ("#NEXUS\nbegin trees; tree t = (a,b); end;", ["no MATRIX"]),
        ("900000 30\n", ["900,000 sequences", "limit"]),
        ("5000 3000000\n", ["bases", "limit"]),
        ("2 3 P\na  ATG\nb  ATA\n1e12", ["limit"]),
        ("2 6 P\na  ATGAAA\nb  ATAAAA\n0.25 0.75", ["line 4", "0.25", "whole numbers"]),
        ("2 6 G\nG 2 1 2\na  ATGAAA\nb  ATAAAA", ["line 2", "adding up to 3"]),
        ("2 6 G\nG 2\n13\na  ATGAAA\nb  ATAAAA", ["from 1 to 2"]),
        ("2 6 G\nG 2\n11\na  ATGAAA\nb  ATAAAA", ["partition 2 has no sites"]),
    ],
)
def test_mistakes_are_named(text, phrases):
    message = refusal(read_rows, text)
    assert message.startswith("gene.phy")
    assert [phrase for phrase in phrases if phrase not in message] == [], message


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("G 2 3 5", [0] * 3 + [1] * 5),
        ("[by exon]\nG 2 4\n20", [0] * 4 + [1] * 20),
        ("G2\n1212\n22 11", [0, 1, 0, 1, 1, 1, 0, 0]),
        ("G 3\n" + "12312312\n31231231\n23123123", [0, 1, 2] * 8),
        ("G 12\n" + " ".join(map(str, [*range(1, 13)] * 2)), [*range(12)] * 2),
    ],
)
def test_partitions_count_codons_or_nucleotides(definition, expected):
    (alignment,) = read_alignments(PLAIN.replace("24", f"24 G\n{definition}"), "f", no_warning)
    assert alignment.partitions.tolist() == expected
    assert rows(alignment) == CLEAN


def test_a_codon_is_not_taken_for_a_name():
    # Read as sequential, this also has two sequences of 15 bases, the second named CCC.
    text = "2 15\nx  ATG AAA\ncat  ATG AAG\nCCC GGG TTT\nCCA GGA TTC"
    assert read_rows(text) == [("x", "ATGAAACCCGGGTTT"), ("cat", "ATGAAGCCAGGATTC")]


def test_patterns_become_sites():
    text = "2 6 GP\nG 2 1 1\na  ATGAAA\nb  ATAAAG\n\n2 1.0\n2 3 P\na  ACG\nb  ACT\n1 0\n3\n"
    codons, bases = read_alignments(text, "f", no_warning, count=2)
    assert rows(codons) == [("a", "ATGATGAAA"), ("b", "ATAATAAAG")]
    assert codons.partitions.tolist() == [0, 0, 1]
    assert rows(bases) == [("a", "AGGG"), ("b", "ATTT")]


def test_ndata_beyond_the_file_is_refused():
    assert "only 2 data sets" in refusal(read_alignments, PLAIN * 2, "f", no_warning, 3)
