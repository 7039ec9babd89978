* Does omega switch over time, and are there double and triple changes?
* The data are simulated: see README.md.

   seqfile = data/fixed_landscapes.fasta
  treefile = data/tree.nwk
   outfile = switching.out
   seqtype = 1
 CodonFreq = 5    * F3x4MG
   verbose = 0

    models = M0 M3(2) CLM3 RaMoSS RaMoSSwDT
