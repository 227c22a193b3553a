# The directory that holds the project's config.yaml and receives outputs/. See README.md here.
project: .
