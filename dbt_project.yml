name: nbsql
config-version: 2
require-dbt-version: ">=1.10.0"
macro-paths: [sql]
# This folder does not exist. The default, tests/, would run our own tests in the user's build.
test-paths: [no-dbt-tests]
