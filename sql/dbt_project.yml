# The same package as the repository's root, for a project that installs this folder alone.
name: nbsql
config-version: 2
require-dbt-version: ">=1.10.0"
macro-paths: [.]
