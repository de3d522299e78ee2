"""Li Hang's textbook example, small enough to check by hand: which class is x1 = 2, x2 = S?"""

from pathlib import Path

import nbsql

TABLE = Path(__file__).resolve().parent.parent / "data" / "lihang.csv"
QUESTION = "SELECT 2 AS x1, 'S' AS x2"

# x1 holds numbers, which would be Gaussian unless told otherwise.
model = nbsql.train(TABLE, label="y", kinds={"x1": "categorical"}, alpha=0)
print("The priors and conditional probabilities, by maximum likelihood:")
model.tables().select("feature, value, class_label, n, round(probability, 4) AS probability").show()

[(prediction, probability)] = model.predict(QUESTION, keep=[]).fetchall()
print(f"Maximum likelihood: y = {prediction}, with probability {probability:.4f}")

smoothed = nbsql.train(TABLE, label="y", kinds={"x1": "categorical"}, alpha=1, prior_alpha=1)
[(prediction, probability)] = smoothed.predict(QUESTION, keep=[]).fetchall()
print(f"Laplace smoothing:  y = {prediction}, with probability {probability:.4f}")
