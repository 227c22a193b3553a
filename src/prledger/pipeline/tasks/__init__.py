"""The body of each rule, in one module per rule file.

Each function receives its rule's paths, and knows nothing else of Snakemake.
"""
