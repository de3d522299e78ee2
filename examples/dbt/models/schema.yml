version: 2

models:
  - name: new_tickets
    data_tests:
      - nbsql.check:
          arguments:
            against: ref('team_model')
            max_drift: 0.7

  - name: suggested_teams
    columns:
      - name: id
        data_tests: [unique]
      - name: prediction
        data_tests: [not_null]
