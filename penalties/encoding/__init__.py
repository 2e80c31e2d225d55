"""From a model to bits, penalty terms and a BQM."""
