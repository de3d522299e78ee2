"""Free text beside categories: send support tickets to a team, and say why."""

from pathlib import Path

import nbsql

TICKETS = Path(__file__).resolve().parent.parent / "data" / "tickets.csv"
NEW = """
    SELECT * FROM (VALUES
        ('chat', 'pro', 'You charged my card twice, please refund me'),
        ('email', 'free', 'The app crashes with an error after the update'),
        ('phone', 'business', 'Tracking says my parcel arrived, but it has not')
    ) AS tickets(channel, plan, message)
"""

model = nbsql.train(TICKETS, label="team", exclude=["id"], kinds={"message": "multinomial"})
print(model, end="\n\n")

for message, team, probability in model.predict(NEW, keep=["message"]).fetchall():
    print(f"{team} ({probability:.1%}): {message}")

print("\nWhy the first ticket went where it did, in log odds against the runner-up:")
terms = model.explain(f"{NEW} LIMIT 1", top=4)
terms.select("prediction, versus, feature, value, round(contribution, 2) AS contribution").show()
