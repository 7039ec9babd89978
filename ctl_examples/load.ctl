* My test of selection is significant. Could that be an artefact of the model?
* The data are simulated: see README.md.

   seqfile = data/selected_sites.fasta
  treefile = data/tree.nwk
   outfile = load.out
   seqtype = 1
 CodonFreq = 2    * F3x4
   verbose = 0

    models = M1a M2a
  analysis = load
