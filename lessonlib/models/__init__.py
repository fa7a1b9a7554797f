"""Models built from the maths in `nn`."""
