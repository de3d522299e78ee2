-- A full retrain on every build.
{{ nbsql.train(ref('routed_tickets'), label='team', exclude=['id', 'week'], kinds={'message': 'multinomial'}) }}
