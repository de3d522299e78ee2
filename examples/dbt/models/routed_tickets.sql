-- Tickets that already have a team, in weekly batches of twenty.
{{ config(materialized='view') }}
SELECT *, CAST(floor((id - 1) / 20.0) AS INT) + 1 AS week
FROM {{ ref('tickets') }}
WHERE id <= 20 * {{ var('last_week') }}
