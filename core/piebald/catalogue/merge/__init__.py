"""Three-way merging of catalogues: pair up what is the same, reconcile each cell, and write the outcome."""
