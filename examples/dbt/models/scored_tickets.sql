-- Scores each ticket once, and records which model did.
{{ config(materialized='incremental') }}
SELECT scored.*, info.model_id
FROM (
    {{ nbsql.predict(
        ref('team_model_tuned'), ref('new_tickets'), keep=['id'],
        where='id NOT IN (SELECT id FROM ' ~ this ~ ')' if is_incremental() else none,
    ) }}
) AS scored
CROSS JOIN {{ ref('team_model_info') }} AS info
