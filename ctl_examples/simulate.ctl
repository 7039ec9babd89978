* Three alignments with chosen parameters and this gene's frequencies: pycodeml simulate.
* The data are simulated: see README.md.

   seqfile = data/selected_sites.fasta
  treefile = data/tree.nwk
   outfile = simulate.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = M2a
parameters = kappa 2.5, proportions 0.7 0.2 0.1, omega0 0.05, omega2 4
    codons = 500
replicates = 3
    format = fasta
