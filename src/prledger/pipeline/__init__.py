"""Run the Snakemake workflow in `workflow/rules/`, and implement its rules."""
