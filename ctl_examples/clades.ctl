* Do some sites evolve differently in one clade?
* The data are simulated: see README.md.

   seqfile = data/selected_branch.fasta
  treefile = data/tree.nwk
   outfile = clades.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = M2a_rel CmC
foreground = clade(s1, s3)
