"""Results to PAML's files, JSON and tables. Nothing here computes a statistic."""
