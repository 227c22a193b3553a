# The demo. Its data is simulated (CC0), and says nothing about patients.
version: 1
title: Synthetic held-out test set

simulation:
  seed: 20261026
  training: 600
  test: 300
  validation: 300
  intercept: -2.5
  coefficients: {x1: 0.9, x2: 1.0}

models:
  clinical: {label: Clinical model, features: [x1], color: "#66C2A5"}
  extended: {label: Extended model, features: [x1, x2], color: "#FC8D62"}

# Chosen on the validation set, frozen, and then reported on the test set.
operating_point: {rule: min_recall, value: 0.6}

figures: [pr]  # also: roc, calibration, decision, scores, thresholds
