* On which branch, if any, are some sites under positive selection?
* The data are simulated: see README.md.

   seqfile = data/selected_branch.fasta
  treefile = data/tree.nwk
   outfile = every_branch.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = A_null A
foreground = each
