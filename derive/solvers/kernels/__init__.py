"""What generated source calls. These modules use only NumPy and SciPy, as standalone solvers copy them.

Inside a solver each matrix or vector is a 2-D float64 array. A kernel's `name` lists the arguments to blame.
"""
