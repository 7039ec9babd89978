* Are some sites under positive selection on one branch?
* The data are simulated: see README.md.

   seqfile = data/selected_branch.fasta
  treefile = data/tree.nwk
   outfile = branch_site.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = A_null A
foreground = stem(s1, s3)
