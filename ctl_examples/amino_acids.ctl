* Which amino-acid model suits these coding sequences, once they are translated?
* The data are simulated: see README.md.

   seqfile = data/selected_sites.fasta
  treefile = data/tree.nwk
   outfile = amino_acids.out
   seqtype = 3    * codons, translated; 2 reads proteins
   verbose = 0

* For LG, WAG or JTT, add Empirical+G and name the matrix, as in aaRatefile = lg.dat.
    models = EqualInput EqualInput+G FromCodon FromCodon+G
