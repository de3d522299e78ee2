"""Categories, numbers and missing cells in one model: learn from two years of penguins, and test on the third."""

from pathlib import Path

import duckdb

import nbsql

penguins = duckdb.read_csv(Path(__file__).resolve().parent.parent / "data" / "penguins.csv")
earlier, later = penguins.filter("year < 2009"), penguins.filter("year = 2009")

model = nbsql.train(earlier, label="species", exclude=["year"])
print(model)

[(accuracy, baseline)] = model.evaluate(later).select("accuracy, majority_accuracy").fetchall()
print(f"\nAccuracy in 2009: {accuracy:.3f} (always naming the commonest species: {baseline:.3f})")
model.confusion_matrix(later).filter("n > 0").show()

print("A penguin that was never measured still gets an answer, from its island:")
model.predict(later).filter("body_mass_g IS NULL").select("island, species, prediction, probability").show()
