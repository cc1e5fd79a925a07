"""The corruptions of ImageNet-C.

Each function takes H×W×1 or H×W×3 bytes, a generator, and the constants of one severity. It returns gray levels, which
`suite` clips and truncates. Most draw random numbers in the original's order, so that tests can replay its runs.
"""
