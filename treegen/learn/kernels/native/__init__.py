"""Kernels as machine code: their signatures, building them once, and loading them."""
