# Snakemake is not on conda-forge, so pip installs the pinned libraries.
name: prledger
channels:
  - conda-forge
dependencies:
  - python=3.15
  - c-compiler  # for immutables, which Snakemake needs and which has no wheel
  - pip
  - pip:
      - -r requirements.txt
      - .
