* Has selection weakened in one clade?
* The data are simulated: see README.md.

   seqfile = data/relaxed_clade.fasta
  treefile = data/tree.nwk
   outfile = relax.out
   seqtype = 1
 CodonFreq = CF3x4MG   * with hkyREV, HyPhy's matrix
    hkyREV = 1
   verbose = 0

    models = RELAX_null RELAX
foreground = clade(s1, s3)
