{{ config(materialized='view') }}
SELECT * FROM {{ ref('tickets') }} WHERE id > 80
