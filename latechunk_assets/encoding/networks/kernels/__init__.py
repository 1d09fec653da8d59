"""Our int8 kernels for x86 processors, written in Python and compiled by LLVM as they are needed.

A *tile* is a few dozen tokens that are computed together, one in each place of a few vector
registers. Arrays hold tiles first and a tile's tokens last. So a kernel reads as if it were
written for one token, and no step has to move numbers between the places of a register.
"""
