* Does dN/dS differ between lineages?
* The data are simulated: see README.md.

   seqfile = data/selected_branch.fasta
  treefile = data/tree.nwk
   outfile = branches.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = M0 branch free-ratio
foreground = stem(s1, s3)
