{{ nbsql.predict(ref('team_model_incremental'), ref('new_tickets')) }}
