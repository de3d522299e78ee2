version: 2

models:
  - name: new_tickets
    data_tests:
      - nbsql.check:
          arguments:
            against: ref('team_model')
            max_drift: 0.8

  - name: suggested_teams
    columns:
      - name: id
        data_tests: [unique]
      - name: prediction
        data_tests: [not_null]

  - name: team_metrics
    columns:
      - name: accuracy
        data_tests:
          - nbsql.metric:
              arguments: {at_least: 0.6}

unit_tests:
  - name: a_double_charge_goes_to_billing
    model: suggested_teams
    given:
      - {input: ref('team_model_incremental'), rows: []}  # no rows: the model as it was built
      - input: ref('new_tickets')
        rows: [{id: 1, message: I was charged twice on my invoice}]
    expect:
      rows: [{id: 1, prediction: billing}]
