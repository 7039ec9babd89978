* Which tree fits best, when I have none?
* The data are simulated: see README.md.

   seqfile = data/selected_sites.fasta
   outfile = tree_search.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

   runmode = 4    * interchanges, from a tree built by parsimony
     model = 0
   NSsites = 0
