# The rules are thin calls into the library, so threads spare a Python start for each.
force-use-threads: true
scheduler: greedy
# prledger keeps its own lock, which needs no --unlock after a killed run.
nolock: true
rerun-incomplete: true
# Snakemake would hash each of a job's inputs again for each of its outputs.
max-checksum-file-size: 0
