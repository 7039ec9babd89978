import json

import pytest
from report.reporting import EXAMPLES, HOSTILE, run


@pytest.fixture(scope="session")
def hostile_run(tmp_path_factory):
    """The outfile of site and branch-site tests, on sequences with names that look like code.

    The first two codon columns are gaps and are removed, so columns are not PAML's site numbers.
    """
    folder = tmp_path_factory.mktemp("hostile")
    records = (EXAMPLES / "data/selected_branch.fasta").read_text().split(">")[1:]
    text = "".join(record.replace("\n", "\n------", 1).join(">\n") for record in records)
    (folder / "gene.fasta").write_text(text)
    outfile = run(
        folder,
        "seqfile = gene.fasta\nseqtype = 1\nCodonFreq = 2\ncleandata = 1\n"
        "models = M0 branch A_null A\nforeground = stem(s1, s3)",
    )
    path = folder / "mlc.json"
    result = json.loads(path.read_text())
    dataset = result["datasets"][0]
    dataset["sequences"][: len(HOSTILE)] = HOSTILE
    dataset["alignment"], result["warnings"] = HOSTILE[1], list(HOSTILE)
    path.write_text(json.dumps(result))
    return outfile


@pytest.fixture
def result(hostile_run):
    return json.loads(hostile_run.with_suffix(".json").read_text())
