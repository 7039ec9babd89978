* Which nucleotide model do these data need, and do rates vary among sites?
* The data are simulated: see README.md.

   seqfile = data/nucleotides.fasta
  treefile = data/tree.nwk
   outfile = nucleotides.out
   seqtype = 0    * nucleotides
   verbose = 0

    models = HKY HKY+G GTR+G GTR+I+G
     tests = HKY:HKY+G HKY+G:GTR+G GTR+G:GTR+I+G
