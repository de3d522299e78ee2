SELECT *
FROM ({{ nbsql.predict(ref('team_model'), ref('new_tickets'), keep=['id']) }}) AS retrained
JOIN {{ ref('suggested_teams') }} AS incremental USING (id)
WHERE retrained.prediction <> incremental.prediction OR abs(retrained.probability - incremental.probability) > 1e-9
