-- Finds the ID and the free text itself. On dbt-duckdb only.
{{ nbsql.tune(ref('routed_tickets'), label='team', exclude=['week']) }}
