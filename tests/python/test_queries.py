"""The scripts of the benchmark of queries, against DuckDB on small tables."""

import sys
from pathlib import Path

import pytest

pytest.importorskip("duckdb")
pytest.importorskip("pyarrow")
sys.path.insert(0, str(Path(__file__).parents[2] / "tools" / "bench" / "queries"))
import queries
from tables import GENERATOR

SCALES = {"tpch": 0.05, "groupings": 0.03, "joins": 0.03, "lines": 0.005}
QUERIES = {query.name: (suite, query) for suite in SCALES for query in queries.queries_of(suite)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    made = {}

    def of(suite):
        if suite == "tpch" and not GENERATOR:
            pytest.skip("there is no tpchgen-cli")
        if suite not in made:
            made[suite] = queries.Data(suite, SCALES[suite], tmp_path_factory.mktemp(suite))
        return made[suite]

    return of


def difference(program, data, name, edit=lambda source: source):
    suite, query = QUERIES[name]
    tables = data(suite)
    tables.ask_duckdb(query)
    assert tables.db.table("answer").limit(1).fetchall()[0][0] is not None, "an empty answer shows nothing"
    script = program(edit(query.path.read_text()), path=str(query.path))
    return tables.difference(query, script.run(tables.inputs_for([script])[0], arrays="pyarrow"))


@pytest.mark.parametrize("name", QUERIES)
def test_a_script_gives_duckdbs_answer(program, data, name):
    assert difference(program, data, name) == ""


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("q06", "1994", "1995", "`value` has"),
        ("g04", "mean(own.v3)", "mean(own.v3) + 1e-6", "`v3` has"),
        ("g04", "{id4: id4,", "{id4: id4 + 1,", "`id4` has"),
        ("g04", "= x", "= filter(x, r => r.id4 > 1)", "rows and columns"),
    ],
)
def test_a_wrong_answer_is_noticed(program, data, name, old, new, complaint):
    assert complaint in difference(program, data, name, lambda source: source.replace(old, new))
