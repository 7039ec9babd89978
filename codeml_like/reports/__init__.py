"""A run's results as files and text, and reading the stored ones back.

`paml`, `baseml`, `aaml` and `yn00`, with the modules named after them, follow PAML's layouts;
`yn00_summary` is the exception. The JSON, summaries, tables and `html` pages are pycodeml's own.
`conclusions` and `findings` judge the tests, for all that put them into words. Fits and p-values
come from `analyses`, which is called here only for what a single file shows, such as distances.

The prefix `site_` means nucleotides or amino acids, as opposed to codons. It has nothing to do with
codon site models, whose posteriors are in `sites_table` and `paml_sites`.
"""
