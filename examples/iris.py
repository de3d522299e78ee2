"""Gaussian features: cross-validate on Fisher's irises, then classify a new flower."""

from pathlib import Path

import nbsql

IRIS = Path(__file__).resolve().parent.parent / "data" / "iris.csv"

model = nbsql.train(IRIS, label="species")
print(model)

print("\nFive-fold cross-validation:")
nbsql.cross_validate(IRIS, label="species", folds=5).select("fold, round(accuracy, 3) AS accuracy, n").show()

print("A new flower:")
flower = "SELECT 6.0 AS sepal_length, 2.9 AS sepal_width, 4.9 AS petal_length, 1.6 AS petal_width"
for species, probability in model.predict_proba(flower).select("class_label, probability").fetchall():
    print(f"  {species}: {probability:.3f}")
