"""The stress test: a tracker scored on counterfactual turns."""
