* Which columns does my model fail to explain, and on which branches?
* The data are simulated: see README.md.

   seqfile = data/misaligned.fasta
  treefile = data/five.nwk
   outfile = misfits.out
   seqtype = 0

    models = HKY
  analysis = misfits goldman-cox
  outgroup = s5
