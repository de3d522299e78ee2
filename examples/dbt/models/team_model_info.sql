{{ nbsql.info(ref('team_model_tuned')) }}
