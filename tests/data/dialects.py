"""Random alignments and trees, written out in the many ways that programs and people do."""

from codeml_like.data.genetic_code import CODONS

SENSE = [codon for codon in CODONS if codon not in ("TAA", "TAG", "TGA")]
# Some of these names are spelt wholly in nucleotide codes, which is what misleads a reader.
NAMES = ["cat", "human", "rat", "Mus", "a", "t", "gnat", "Pan_trog", "x|y.1", "AC01234", "7up"]
SPACED_NAMES = ["Felis cat", "H. sapiens", "strain 12", "E coli K12", "wild rat"]
LONG_NAMES = ["Ornithorhynchus_anatinus", "ENSG00000139618", "n" * 3 + "_long" * 25]


def random_sequences(rng, n_sequences, n_codons):
    codons = SENSE * 3 + ["---"] * 8 + ["NNN", "???", "ACR", "Y-G"]
    ancestor = rng.choices(SENSE, k=n_codons)
    return [
        "".join(rng.choice(codons) if rng.random() < 0.3 else codon for codon in ancestor)
        for _ in range(n_sequences)
    ]


def pieces(text, width):
    return [text[start : start + width] for start in range(0, len(text), width)]


def _styled_rows(rng, sequences):
    """Each sequence as a list of lines, in one random style."""
    if rng.random() < 0.2:
        first = sequences[0]
        sequences = [first] + [
            "".join("." if a == b else a for a, b in zip(sequence, first, strict=True))
            for sequence in sequences[1:]
        ]
    case = rng.choice([str, str, str.lower, lambda text: text.replace("T", "U")])
    width, group = rng.choice([30, 50, 60, 10_000]), rng.choice([3, 10, 10_000])
    return [
        [" ".join(pieces(line, group)) for line in pieces(case(sequence), width)]
        for sequence in sequences
    ]


def _lay_out(rng, heads, rows, interleaved, repeat_heads=False):
    if not interleaved:
        gap = rng.choice(["\n", "\n\n"])
        return gap.join(head + "\n".join(row) for head, row in zip(heads, rows, strict=True))
    blocks = []
    for number, block in enumerate(zip(*rows, strict=True)):
        starts = heads if number == 0 or repeat_heads else [rng.choice(["", "  "])] * len(heads)
        blocks.append("\n".join(map("".join, zip(starts, block, strict=True))))
    return rng.choice(["\n", "\n\n"]).join(blocks)


def write_phylip(rng, sequences):
    interleaved = rng.random() < 0.5
    pool, head = rng.choice(
        [
            (NAMES + SPACED_NAMES + LONG_NAMES, "{}  "),
            (NAMES + SPACED_NAMES + LONG_NAMES, "{}\t" if interleaved else "{}\n"),
            (NAMES[1:] + LONG_NAMES, "{} "),  # "cat acg" would pass for two codons
            (NAMES + LONG_NAMES, "{:15} "),
            (NAMES + SPACED_NAMES[1:], "{:10}"),  # "Felis cat acg" has two readings
        ]
    )
    names = rng.sample(pool, len(sequences))
    body = _lay_out(rng, list(map(head.format, names)), _styled_rows(rng, sequences), interleaved)
    flag = rng.choice(["", " I" if interleaved else " S"])
    notes = rng.choice(["", "\n", "\n\nNotes on the data (see Table 1).\n"])
    return names, f" {len(names)} {len(sequences[0])}{flag}\n{body}{notes}"


def write_fasta(rng, sequences):
    names = rng.sample(NAMES + SPACED_NAMES + LONG_NAMES, len(sequences))
    heads = [f">{name}\n" for name in names]
    return names, _lay_out(rng, heads, _styled_rows(rng, sequences), False) + rng.choice(["", "\n"])


def quote(name):
    return "'" + name.replace("'", "''") + "'"


def write_nexus(rng, sequences):
    names = rng.sample([*NAMES, *SPACED_NAMES, *LONG_NAMES, "o'hara; [b]"], len(sequences))
    labels = [quote(name) if " " in name or rng.random() < 0.3 else name for name in names]
    interleaved, labelled = rng.random() < 0.5, rng.random() < 0.8
    heads = [f"{label} [row] " if labelled else "" for label in labels]
    matrix = _lay_out(rng, heads, _styled_rows(rng, sequences), interleaved, repeat_heads=True)
    options = " interleave" * interleaved + " nolabels" * (not labelled)
    if labelled and rng.random() < 0.5:
        start = f"Begin DATA;\nDimensions ntax={len(names)}"
    else:
        start = (
            f"BEGIN TAXA; DIMENSIONS NTAX = {len(names)};\nTAXLABELS {' '.join(labels)};\nEND;\n"
            "BEGIN CHARACTERS;\nDIMENSIONS"
        )
    return names, (
        f"#NEXUS\n[it's a [nested] comment; matrix]\n{start} nchar = {len(sequences[0])};\n"
        f"format datatype=dna gap=- missing=? matchchar=.{options};\nmatrix\n{matrix}\n;\nend;\n"
    )


def random_alignment(rng):
    """Names, sequences and their text in a random dialect."""
    sequences = random_sequences(rng, rng.randint(2, 7), rng.randint(5, 45))
    names, text = rng.choice([write_phylip, write_phylip, write_fasta, write_nexus])(rng, sequences)
    return names, sequences, text


def random_tree(rng, n_tips):
    """Nested (tip number or list of children, length, label) triples."""

    def branch(content):
        return content, rng.randint(1, 999) / 1000, rng.choice([0, 0, 1, 2])

    nodes = [branch(tip) for tip in range(n_tips)]
    n_at_root = rng.choice([2, 3])
    while len(nodes) > n_at_root:
        rng.shuffle(nodes)
        n_joined = min(rng.choice([2, 2, 2, 4]), len(nodes) - n_at_root + 1)
        nodes = [*nodes[n_joined:], branch(nodes[:n_joined])]
    return nodes


def plain_newick(children):
    """The tree as the tests print it."""
    parts = (
        f"{plain_newick(content) if isinstance(content, list) else content}#{label}:{length:g}"
        for content, length, label in children
    )
    return f"({', '.join(parts)})"


def _newick(rng, children, tips):
    parts = []
    for content, length, label in children:
        if isinstance(content, list):
            text = _newick(rng, content, tips) + rng.choice(["", "95", "98.5/100", "N1", "'a, b'"])
        else:
            text = tips[content]
        marks = [rng.choice([":{}", ": {:e}", ":[&rate=1]{}"]).format(length)]
        marks.append(rng.choice(["", "", "[&&NHX:S=x]", "[&hpd={1,2},!color=#123456]"]))
        if label:
            marks.append(rng.choice(["#{}", " #{}", " # {} ", " '#{}'"]).format(label))
        rng.shuffle(marks)
        parts.append(text + "".join(marks))
    return "(" + rng.choice([",", ", ", ",\n  "]).join(parts) + ")"


def write_tree(rng, children, names):
    if rng.random() < 0.3:
        keys = rng.sample(range(1, len(names) + 1), len(names))
        table = ",\n".join(f"{key} {quote(name)}" for key, name in zip(keys, names, strict=True))
        tree = _newick(rng, children, list(map(str, keys)))
        return f"#NEXUS\nbegin trees;\ntranslate\n{table};\ntree one [&p=1] = [&U] {tree};\nend;\n"
    tips = rng.choice(
        [
            [quote(name) for name in names],
            [quote(name) if ";" in name else name for name in names],
            [str(row + 1) for row in range(len(names))],
        ]
    )
    header = rng.choice(["", "1\n", f" {len(names)} 1\n\n", "[&R] "])
    ending = rng.choice(["", ";", ":0.0;\n", "; // a (short) remark\n", ";\n//end\n(1,2);\n"])
    return header + _newick(rng, children, tips) + ending


def random_tree_text(rng):
    """Names, a tree and its text in a random dialect."""
    names = rng.sample([*NAMES, *SPACED_NAMES, "chr1:5-9", "o'hara; (b)"], rng.randint(3, 12))
    tree = random_tree(rng, len(names))
    return names, tree, write_tree(rng, tree, names)
