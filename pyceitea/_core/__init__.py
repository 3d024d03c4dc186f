"""Graph and entropy kernels and solvers: arrays in, arrays out."""
