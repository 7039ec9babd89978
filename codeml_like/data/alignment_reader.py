"""Reading alignments, in whichever format the text shows."""

from .alignment import Alignment
from .bases import DNA, PROTEIN
from .errors import InputError
from .messages import Warn, at_offset, counted, excerpt
from .phylip import is_header, read_phylip
from .text import first_content, is_nexus
lazy from .fasta import read_fasta
lazy from .nexus_alignment import read_nexus_alignments


def read_alignments(
    text: str, source: str, warn: Warn, count: int = 1, protein: bool = False
) -> list[Alignment]:
    """The first `count` data sets of a PAML, PHYLIP, FASTA or NEXUS file."""
    start, line = first_content(text)
    letters = PROTEIN if protein else DNA
    # Formats are imported on demand, because start-up is much of a small run's time.
    if is_nexus(text):
        alignments = read_nexus_alignments(text, source, letters, warn, count)
    elif line.lstrip().startswith(">"):
        alignments = [read_fasta(text, text.index(">", start), source, letters, warn)]
    elif is_header(line):
        alignments = read_phylip(text, source, letters, warn, count)
    elif not line:
        raise InputError(f"{source}: the file holds no sequences.")
    else:
        raise InputError(
            f"{at_offset(source, text, start)}: {excerpt(line)} does not start an alignment. "
            "Expected the number of sequences and their length (PAML, PHYLIP), '>' (FASTA) or "
            "'#NEXUS'. Remove any title, and convert other formats to one of these."
        )
    if len(alignments) < count:
        raise InputError(
            f"{source}: ndata is {count}, but found only {counted(len(alignments), 'data set')}. "
            "Lower ndata, or put the data sets one after another, each under its PHYLIP header."
        )
    return alignments
