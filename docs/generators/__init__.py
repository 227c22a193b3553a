"""Generate the tables, API reference, images and schemas of the manual from the source."""
