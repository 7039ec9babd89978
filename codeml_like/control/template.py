"""The control file that `pycodeml init` writes."""

from ..data.errors import InputError

_TEMPLATE = """\
* A control file for pycodeml. Text after * is a comment.
* Try it with "pycodeml check", then "pycodeml run".

    seqfile = alignment.fasta  * aligned codons: FASTA, PHYLIP, PAML or NEXUS
   treefile = tree.nwk         * Newick or NEXUS; tips without a sequence are pruned
    outfile = mlc              * the summary, JSON and sites table go beside it

    seqtype = 1      * codons
      icode = 0      * 0 standard code, 1 vertebrate mitochondrial, 4 invertebrate mitochondrial
  CodonFreq = 2      * 0 equal, 1 F1x4, 2 F3x4, 3 counted codons, 4 F1x4MG, 5 F3x4MG
  cleandata = 0      * 1 drops every column with a gap or an ambiguous base
fix_blength = 0      * 0 estimates branch lengths, 2 keeps those of the tree
    verbose = 0      * 1 copies the alignment into the outfile

* Are some sites under positive selection?
     models = M0 M1a M2a M7 M8a M8

* Are some sites under positive selection on one branch? Use these two lines instead.
*    models = A_null A
* foreground = stem(human, chimp)   * or clade(human, chimp), or each

* Does dN/dS differ between lineages?
*    models = M0 branch
* foreground = clade(human, chimp)

      tests = auto   * the standard tests among the models; or none; or pairs such as M7:M8

* Could a significant test be an artefact of the model? This fits 100 simulated genes.
*  analysis = load
"""


def write_template(name: str) -> None:
    try:
        with open(name, "x", encoding="utf-8") as file:
            file.write(_TEMPLATE)
    except FileExistsError:
        raise InputError(f"{name} exists already. Name another file, or remove it.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror}.") from None
