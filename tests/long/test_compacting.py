"""Compacting, where it has to wait out its patience."""

import sqlite3
from contextlib import closing


def test_compacting_under_a_reader_is_not_logged_as_failed(new_engine):
    engine = new_engine({"TADPOLE_WORKERS": 0}).start()
    path = "/v1/engine/storage/compact"

    with closing(sqlite3.connect(engine.data / "tadpole.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM audit").fetchall()
        answer = engine.http.post(path, timeout=60)
        reader.rollback()
        entries = reader.execute(
            "SELECT subject FROM audit WHERE subject LIKE '%/compact'"
        ).fetchall()

    assert answer.status_code == 503 and "still being read" in answer.text
    assert entries == [(f"POST {path}",)]
