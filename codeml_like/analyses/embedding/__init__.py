"""Whether substitution along an edge can be one continuous process (Verbyla et al. 2013)."""
