"""`fewturn serve`: a tracker behind HTTP."""
