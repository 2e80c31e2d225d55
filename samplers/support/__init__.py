"""What every sampler needs: checks on arguments, the compiler, the clock and threads."""
