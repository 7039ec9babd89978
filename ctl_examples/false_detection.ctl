* This gene has no double or triple changes, yet the test finds them. Load explains why.
* The data are simulated: see README.md.

   seqfile = data/fixed_landscapes.fasta
  treefile = data/tree.nwk
   outfile = false_detection.out
   seqtype = 1
 CodonFreq = 5    * F3x4MG
   verbose = 0

    models = M0 M0wDT
  analysis = load
