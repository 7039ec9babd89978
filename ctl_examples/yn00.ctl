* What are dN and dS between each two sequences, by the counting methods of yn00?
* The data are simulated: see README.md.

    seqfile = data/selected_sites.fasta
    outfile = yn00.out
      icode = 0    * the standard genetic code

  weighting = 0    * 1 weights the paths between two codons by their probabilities
 commonf3x4 = 0    * 1 takes codon frequencies from all sequences, and not from the pair
  pairkappa = 0    * 1 gives each pair its own kappa; PAML's yn00 has no such key
