"""Maximum-likelihood codon models, driven by the control files of PAML's codeml."""

__version__ = "0.1.0"
