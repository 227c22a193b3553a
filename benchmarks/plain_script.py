"""The baseline for the pipeline: curves, AP and one figure from pandas and scikit-learn.

Usage: plain_script.py PREDICTIONS.csv OUTPUT_DIRECTORY
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import average_precision_score, precision_recall_curve

rows, output_directory, curves = pd.read_csv(sys.argv[1]), Path(sys.argv[2]), []
figure, ax = plt.subplots(figsize=(6, 4.5))
for model in rows.columns.drop("y"):
    precision, recall, thresholds = precision_recall_curve(rows.y, rows[model])
    ap = average_precision_score(rows.y, rows[model])
    points = {"threshold": thresholds, "recall": recall[:-1], "precision": precision[:-1]}
    curves.append(pd.DataFrame(points).assign(model=model))
    ax.step(recall, precision, where="post", label=f"{model} (AP = {ap:.3f})")
    print(model, repr(ap))
pd.concat(curves).to_csv(output_directory / "curves.csv", index=False)
ax.legend(loc="upper right")
figure.savefig(output_directory / "figure.png", dpi=300)
