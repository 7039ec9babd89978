* What are dN and dS between each two sequences?
* The data are simulated: see README.md.

   seqfile = data/selected_sites.fasta
   outfile = pairwise.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

   runmode = -2
