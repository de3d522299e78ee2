-- Counts only the latest stored week and those after it. A week that is counted again replaces its own rows.
{{ config(materialized='incremental', unique_key='batch', incremental_strategy='delete+insert') }}
{{ nbsql.train(
    ref('routed_tickets'), label='team', exclude=['id'], kinds={'message': 'multinomial'}, batch='week',
    where='week >= (SELECT max(batch) FROM ' ~ this ~ ')' if is_incremental() else none,
    settings=this if is_incremental() else none,
) }}
