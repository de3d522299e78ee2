PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
BESIDE = $(BIN)/pip install --quiet --no-compile --no-warn-conflicts --target $@
# NumPy's idle threads would spin on the other test's core.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q
TWO_AT_ONCE := --numprocesses 2 --dist loadgroup
# The latest 1.5 whose extensions for DuckLake and SQLite can be had as wheels.
OLD_DUCKDB := 1.5.5
ON_OLD_DUCKDB := PYTHONPATH=$(CURDIR)/.venv/duckdb-$(OLD_DUCKDB)
CAN_DIFFER_ON_OLD_POSTGRES := postgres and (test_postgres_refill or test_plans or test_measures or test_batches.py and not dbt)
DBT_2 := $(CURDIR)/.venv/dbt-2
# Its DuckDB cannot open the files of DuckDB 2.0.
ON_DBT_2 := $(ON_OLD_DUCKDB) NBSQL_DBT_2=$(DBT_2)
export NBSQL_SERVERS ?= $(CURDIR)/.venv/servers
SERVERS := $(addprefix $(NBSQL_SERVERS)/,postgresql-13 postgresql-18 trino-server-434)
THOROUGH := $(addprefix thorough-,spark other-engines duckdb old-duckdb old-postgres dbt-2)

.PHONY: $(THOROUGH) demo test test-slow snapshots docs test-old-duckdb test-lowest test-engines test-old-postgres test-dbt-2 test-thorough servers lint bench bench-accuracy bench-scale bench-postgres bench-spark

demo: .venv/has-shell
	rm -f .venv/demo.duckdb
	$(BIN)/nbsql install .venv/demo.duckdb
	$(BIN)/duckdb -bail .venv/demo.duckdb < examples/demo.sql

test: .venv/has-test
	$(PYTEST) $(TWO_AT_ONCE)

test-slow: .venv/has-test
	$(PYTEST) $(TWO_AT_ONCE) -m "slow and not (thorough or engines)"

snapshots: .venv/has-test
	NBSQL_WRITE_SNAPSHOTS=1 $(PYTEST) tests/score/test_snapshots.py tests/engines/test_export.py -m "not engines"

docs: .venv/has-test
	NBSQL_WRITE_SNAPSHOTS=1 $(PYTEST) $(TWO_AT_ONCE) tests/project/test_docs.py -m "not thorough"

test-old-duckdb: .venv/has-test .venv/duckdb-$(OLD_DUCKDB)
	$(ON_OLD_DUCKDB) $(PYTEST) $(TWO_AT_ONCE) -m "old_duckdb and not (thorough or engines)"

test-lowest: .venv/has-test-engines .venv/lowest servers
	PYTHONPATH=$(CURDIR)/.venv/lowest $(PYTEST) tests/project/test_lowest_versions.py -m lowest

# Needs Java 17 and micromamba.
test-engines: .venv/has-test-engines servers
	$(PYTEST) -m "engines and not thorough"

test-old-postgres: .venv/has-test-engines servers
	NBSQL_POSTGRES=13 $(PYTEST) -m "engines and not thorough" -k "$(CAN_DIFFER_ON_OLD_POSTGRES)"

test-dbt-2: .venv/has-test .venv/duckdb-$(OLD_DUCKDB) $(DBT_2)
	$(ON_DBT_2) $(PYTEST) tests/fronts/test_dbt_example.py tests/fronts/test_dbt_pipelines.py -m "not (thorough or engines)"

# A part on a server leaves a core idle for much of its time. So two parts run at once, and those start first.
test-thorough: .venv/has-test-engines .venv/duckdb-$(OLD_DUCKDB) $(DBT_2) servers
	$(MAKE) --jobs 2 --keep-going --output-sync $(THOROUGH)

thorough-spark:
	$(PYTEST) -m "thorough and engines" -k spark

thorough-other-engines:
	$(PYTEST) -m "thorough and engines" -k "not spark"

thorough-duckdb:
	$(PYTEST) $(TWO_AT_ONCE) -m "thorough and not engines"

# dbt brings its own DuckDB adapter and the shell is a separate program, so their tests do not run on the old DuckDB.
thorough-old-duckdb:
	$(ON_OLD_DUCKDB) $(PYTEST) $(TWO_AT_ONCE) -m "(thorough or not old_duckdb) and not (engines or lowest)" \
		-k "not (dbt or test_docs or test_packaging)"

thorough-dbt-2:
	$(ON_DBT_2) $(PYTEST) -m "not engines" -k "dbt and not (test_dbt_example or test_dbt_pipelines)"

thorough-old-postgres:
	NBSQL_POSTGRES=13 $(PYTEST) -m engines -k "postgres and not test_dbt_pipelines"

servers: $(SERVERS)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-test
	$(BIN)/python benchmarks/speed.py

bench-accuracy: .venv/peers
	PATH=$(CURDIR)/.venv/peers/bin:$$PATH python benchmarks/accuracy.py "$(FOLDER)"

bench-scale: .venv/has-test
	$(BIN)/python benchmarks/scale.py

bench-postgres: .venv/has-test-engines
	$(BIN)/python benchmarks/postgres.py "$(DB)"

bench-spark: .venv/has-test-engines
	$(BIN)/python benchmarks/spark.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-shell: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable . duckdb-cli
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[$*]"
	touch .venv/has-shell .venv/has-test $@

$(NBSQL_SERVERS)/postgresql-%:
	micromamba create --quiet --yes --prefix $@ --channel conda-forge postgresql=$*

$(NBSQL_SERVERS)/trino-server-%:
	micromamba create --quiet --yes --prefix $@ --channel conda-forge trino-server=$*

.venv/duckdb-%: | $(BIN)/pip
	$(BESIDE) duckdb==$* duckdb-extension-ducklake==$* duckdb-extension-sqlite-scanner==$*

.venv/peers: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --editable . --requirement benchmarks/peers.txt
	touch $@

# Later builds of dbt 2.0 download their program, and this one would download DuckDB if it did not find the library.
$(DBT_2): | $(BIN)/pip
	micromamba create --quiet --yes --prefix $@ --channel conda-forge libduckdb=1.5.1
	$(BIN)/pip install --quiet --ignore-installed --no-deps --no-warn-script-location --prefix $@ dbt-core==2.0.0a4

# Spark is left out: it takes minutes to install and to start.
.venv/lowest: pyproject.toml | $(BIN)/pip
	rm -rf $@
	$(BESIDE) $$($(BIN)/python tools/lowest_versions.py | grep -v pyspark)
