* Are the selected sites just fast, in both kinds of change?
* The data are simulated: see README.md.

   seqfile = data/fast_sites.fasta
  treefile = data/tree.nwk
   outfile = synonymous_rates.out
   seqtype = 1
 CodonFreq = F3x4MG   * with hkyREV, this is MG94 x REV
    hkyREV = 1
   verbose = 0

    models = Nonsynonymous(3) Dual(3x3)
