* Which of many genes are under positive selection, at some sites or on one branch?
*     pycodeml batch ctl_examples/scan.ctl --alignments ctl_examples/data/genes --out scan
* The data are simulated: see README.md.

   seqfile = data/genes/gene1.fasta    * a batch puts each alignment in its place
  treefile = data/tree.nwk             * of all species
   outfile = scan.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = M1a M2a A_null A
     tests = M1a:M2a A_null:A
foreground = stem(s1, s3)
