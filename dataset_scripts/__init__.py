"""The built-in loading scripts, registered in the entry-point group `fewturn.datasets`."""
