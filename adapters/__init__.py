"""All I/O: the store, the Ledger that wires it to the projections, files and user interfaces."""
