{{ nbsql.evaluate(ref('team_model'), ref('new_tickets')) }}
