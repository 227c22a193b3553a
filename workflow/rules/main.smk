# The prledger workflow: a table of contents. Every rule is in an included file, so that none
# becomes the default target of a workflow that uses this one as a module.


include: "start.smk"
include: "predictions.smk"
include: "scripts.smk"
include: "statistics.smk"
include: "rendering.smk"
include: "audit.smk"
include: "publication.smk"
