* Are some sites under positive selection?
* The data are simulated: see README.md.

   seqfile = data/selected_sites.fasta
  treefile = data/tree.nwk
   outfile = sites.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

     model = 0
   NSsites = 0 1 2 7 8
