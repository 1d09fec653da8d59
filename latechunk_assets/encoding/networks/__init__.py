"""The networks and their kernels, and the one encoder that runs them."""
