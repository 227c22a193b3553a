usage:
  # The rules run in Snakemake's own environment, as config/README.md describes.
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
