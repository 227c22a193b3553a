# The workflow by itself, as `prledger run` starts it.
# No other rule can rebuild a data file here, so a file that was only touched causes no rerun.

STANDALONE = True


include: "main.smk"


rule project:
    input:
        rules.all.input,
    localrule: True
