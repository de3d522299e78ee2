-- Five arrive in the third week, and five in the fourth.
{{ config(materialized='view') }}
SELECT * FROM {{ ref('tickets') }} WHERE id > 80 AND id <= 70 + 5 * {{ var('last_week') }}
