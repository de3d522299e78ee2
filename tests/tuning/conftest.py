import warnings

import pytest
from drivers import call

import nbsql


@pytest.fixture(params=["python", pytest.param("sql", marks=pytest.mark.slow)])
def tune(request, duck):
    """Tunes on either front, and gives the model with all that was said about it."""

    def run(rows, **options):
        if request.param == "python":
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                model = nbsql.tune(rows, "label", con=duck, **options)
            return model, " ".join(str(warning.message) for warning in caught)
        if not isinstance(rows, str):
            duck.from_df(rows).to_view("to_tune")
        source = rows if isinstance(rows, str) else "to_tune"
        duck.execute(f"CREATE OR REPLACE TABLE tuned AS {call('tune', source, 'label', **options)}")
        return nbsql.load("tuned", con=duck), duck.sql("SELECT validation FROM nb_info('tuned')").fetchall()[0][0]

    return run
