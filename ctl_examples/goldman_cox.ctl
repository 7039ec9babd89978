* Could my model have made this alignment at all?
* The data are simulated: see README.md.

   seqfile = data/nucleotides.fasta
  treefile = data/tree.nwk
   outfile = goldman_cox.out
   seqtype = 0

    models = HKY GTR+G
  analysis = goldman-cox
