"""What kernels are made of: acceptance rules, vectors and random thresholds."""
