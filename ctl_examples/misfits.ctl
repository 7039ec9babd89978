* Which columns does my model fail to explain, and on which branches?
* The data are simulated: see README.md.

   seqfile = data/nucleotides.fasta
  treefile = data/tree.nwk
   outfile = misfits.out
   seqtype = 0

    models = HKY GTR+G
  analysis = misfits goldman-cox
  outgroup = s10
