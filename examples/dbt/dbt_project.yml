name: ticket_routing
config-version: 2
profile: ticket_routing

models:
  ticket_routing:
    +materialized: table

vars:
  # The example's clock: raise it between builds to see new batches arrive.
  last_week: 3
