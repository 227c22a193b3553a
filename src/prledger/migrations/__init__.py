"""Convert the stored formats of earlier releases to the current ones, at load time.

`upgrades.py` has one pure function per superseded schema, and `records.py` applies them. Where an
earlier format differs in meaning and not only in shape, its upgrade attaches one of the objects in
`conventions.py`. No other package knows a superseded version number.
"""
