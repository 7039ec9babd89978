"""From a control file to one checked job. PAML's key names stop here."""
