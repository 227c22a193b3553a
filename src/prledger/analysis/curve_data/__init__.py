"""The curve data that figures are drawn from: `points/DATASET.json`.

Series names are a stored format. A released series keeps its name and its meaning.
"""
