"""Whether a fitted model could have made the alignment: MISFITS and the Goldman-Cox test."""
