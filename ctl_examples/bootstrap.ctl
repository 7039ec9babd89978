* What is a test's p-value without a chi-squared approximation?
* The data are simulated: see README.md.

   seqfile = data/selected_branch.fasta
  treefile = data/tree.nwk
   outfile = bootstrap.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = A_null A
foreground = stem(s1, s3)
  analysis = parametric-bootstrap
replicates = 200
