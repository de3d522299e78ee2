"""Which DuckDB is in use."""

import duckdb

OLD = duckdb.__version__.startswith("1.")
