"""dimod's models as arrays for the kernels, and the sample sets that come back."""
