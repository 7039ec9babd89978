"""One declaration per model: parameters, bounds, site classes, starts, nulls and citation."""
