* Could one unchanging process of substitution have produced each lineage?
* The data are simulated: see README.md.

   seqfile = data/two_epochs.fasta
   outfile = embedding.out
   seqtype = 0

  analysis = embedding
replicates = 20   * to be quick; leave this line out for the usual 1000
