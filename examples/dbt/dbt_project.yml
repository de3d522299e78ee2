name: ticket_routing
config-version: 2
profile: ticket_routing
seed-paths: [../../data]

models:
  ticket_routing:
    +materialized: table

seeds:
  ticket_routing:
    +enabled: false
    tickets:
      +enabled: true

vars:
  # The example's clock: raise it between builds to see new batches arrive.
  last_week: 3
