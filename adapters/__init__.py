"""The shipped adapters. `fewturn benchmark shipped --save-adapters adapters` writes their folders."""
