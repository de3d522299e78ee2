ticket_routing:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: warehouse.duckdb
