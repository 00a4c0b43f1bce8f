"""query_table: exact SQL over files as people save them, by the reader alone and through agents."""

import json
import random
import subprocess
from collections import Counter
from decimal import Decimal

import pytest

from tests.harness import BIN, PATIENCE, call, calls, say, steps, team
from tests.harness.workbooks import Formula, Serial, workbook

ROWS = "SELECT date, account, amount FROM ledger"
LEDGER = (
    "date,account,amount\n2024-01-31,Café,1234.5\n2024-02-03,Sales,-0.1\n2024-03-15,Rent,20000\n"
)


class Folder:
    def __init__(self, path):
        self.path = path

    def put(self, content, name="ledger.csv"):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def run(self, sql, options):
        return subprocess.run(
            [BIN / "tadpole-reader", "query"],
            input=json.dumps({"sql": sql, **options}),
            cwd=self.path,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def answer(self, sql="", **options):
        done = self.run(sql, options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def rows(self, sql, **options):
        return self.answer(sql, **options).split("\n\n")[0].splitlines()[1:]

    def refusal(self, sql, **options):
        done = self.run(sql, options)
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize(("space", "end"), [("\xa0", "\r\n"), ("\u202f", "\n"), (" ", "\r")])
def test_a_statement_reads_the_same_however_it_was_pasted(folder, space, end):
    lines = ["SELECT account, '\0' FROM ledger -- it's not all", "WHERE amount > 2000"]
    sql = "\ufeff" + end.join(lines).replace(" ", space).replace("\0", "a\xa0b")

    assert folder.put(LEDGER).rows(sql) == ["Rent,a\xa0b"]


SAVED = {
    "utf-16": LEDGER.replace(",", "\t").encode("utf-16"),
    "bom": LEDGER.replace("\n", "\r\n").encode("utf-8-sig"),
    "german": "Konto 4711\n\ndate;account;amount\n31.01.2024;Café;1.234,50 €\n;;\n"
    "03.02.24;Sales;0,10-\n15. März 2024;Rent;20.000\n;Summe;21.234,40\n".encode("cp1252"),
    "american": 'Date,Account,Amount\n,,USD\n1/31/2024,Café,"$1,234.50"\n2/3/2024,Sales,($0.10)\n'
    'Date,Account,Amount\n"March 15, 2024",Rent,"20,000"\n\nPrinted by Ann\n',
    "serials": "date|account|amount\n45322|Café|1 234.50\n45325|Sales|−.1\n45366|Rent|２００００\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(folder, way):
    assert folder.put(SAVED[way]).rows(ROWS) == LEDGER.splitlines()[1:]


def test_what_is_ambiguous_is_not_guessed(folder):
    folder.put("date;account;amount\n01/02/2024;Rent;1.234\n03/04/2024;Fees;5.000\n")

    assert folder.rows("SELECT count(*) FROM ledger") == ["2"]
    assert "2024-02-01 or 2024-01-02" in folder.refusal("SELECT min(date) FROM ledger")
    assert '"1.234" in row 2 is ambiguous' in folder.refusal("SELECT sum(amount) FROM ledger")
    both = "SELECT min(date), sum(amount) FROM ledger"
    assert folder.rows(both, date_order="dmy", decimal_mark=",") == ["2024-02-01,6234"]
    assert folder.rows(both, date_order="mdy", decimal_mark=".") == ["2024-01-02,6.234"]


def test_cells_that_are_left_out_of_a_sum_are_named(folder):
    folder.put("zip,Paid to date\n01234,45322\n02345,n/a\n03456,about 7\n04567,45000\n")

    answer = folder.answer('SELECT min(zip), sum("Paid to date") FROM ledger')

    assert "\n01234,90322\n" in answer
    assert 'row 3 "n/a"' in answer and 'row 4 "about 7"' in answer


def test_subtotals_are_flagged_and_not_counted_twice(folder):
    folder.put(
        "date,payee,amount\n2024-01-05,Total Energies,10.10\n2024-01-06,Bakery,20.20\n"
        ",Subtotal January,30.30\n2024-02-05,Bakery,1\n2024-02-06,Bank,2\n,,3\n,Grand total,33.31\n"
    )

    answer = folder.answer("SELECT sum(amount) FROM ledger")

    assert "\n33.3\n" in answer and "ledger (ledger.csv): 4 rows" in answer
    assert "is not the sum of the rows above it in row 8" in answer
    assert folder.rows("SELECT _row FROM ledger_all WHERE _kind = 'total'") == ["4", "7", "8"]


def test_a_workbook(folder):
    sales = [
        ["Sales, first quarter"],
        [],
        ["When", "Net", "Gross"],
        [Serial(45322), 0.1, Formula("B4*1.2", 0.12)],
        [Serial(45325.75), 0.2, Formula("B5*1.2", 0.24)],
        [Serial(45366), 0.7, Formula("B6*1.2")],
        [None, Formula("SUM(B4:B6)", 0.9999999999999999)],
    ]
    folder.put(workbook({"Q1 Sales": sales, "Staff": [["Name", "Age"], ["Ann", 41]]}), "book.xlsx")

    listed = folder.answer()
    answer = folder.answer('SELECT max("When"), sum(Net), sum(Gross) FROM book_q1_sales')

    assert 'Columns: "When" date, Net decimal, Gross decimal' in listed
    assert 'book_staff (book.xlsx, sheet "Staff"): 1 row' in listed
    assert "2024-02-03 18:00:00,0.2,0.24" in listed
    assert "\n2024-03-15,1,0.36\n" in answer
    assert "without its result" in answer and 'row 6 "=B6*1.2"' in answer
    assert "book_q1_sales, book_staff" in folder.refusal("SELECT * FROM book")


def test_a_bad_file_is_named_and_the_rest_are_listed(folder):
    folder.put(LEDGER).put(LEDGER, "old/ledger.csv").put(b"PK\3\4 cut short", "broken.xlsx")
    folder.put('a,b\n1,"never closed\n2,3\n', "quote.csv")

    listed = folder.answer()

    assert 'Cannot read "broken.xlsx"' in listed and "Row 2 opens a quotation mark" in listed
    assert "Table ledger_csv " in listed and "Table old_ledger_csv " in listed
    assert folder.rows('SELECT count(*) FROM "old/ledger.csv"') == ["3"]


def test_arithmetic_agrees_with_decimal(folder):
    chance = random.Random(9)
    numbers = [
        [Decimal(chance.randrange(-(10**size), 10**size)).scaleb(-2) for size in (18, 6, 4)]
        for _ in range(100)
    ]
    folder.put("a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in numbers))

    rows = folder.rows(
        "SELECT a - b * (c + 0.1), round(b * 0.005, 2), sum(a) OVER (ORDER BY _row) FROM ledger"
    )

    assert [[Decimal(value) for value in row.split(",")] for row in rows] == [
        [
            a - b * (c + Decimal("0.1")),
            (b * Decimal("0.005")).quantize(Decimal("0.01"), "ROUND_HALF_UP"),
            sum(row[0] for row in numbers[: at + 1]),
        ]
        for at, (a, b, c) in enumerate(numbers)
    ]


def test_operators_keep_their_meaning(folder):
    sql = """WITH t(n, "a-b") AS (VALUES (1, 0.1), (2, 0.2), (3, 0.3)) -- a - b
        SELECT count(*) * 2, sum(CASE WHEN n % 2 = 1 THEN -"a-b" ELSE 1 - n END) - 1e-1,
               '1+1' || 'x', 0.1 + 0.2 = 0.3, 7 / 2, CAST(2.5 * 2 AS INT), 1 / 0, 2 - -1 * 3
        FROM t WHERE n + 1 BETWEEN 1 + 1 AND 2 * 2 AND n NOT IN (SELECT 3 + 1) LIMIT 0 + 1;"""

    answer = folder.answer(sql)

    assert "\n6,-1.5,1+1x,1,3,5,NULL,5\n" in answer
    assert "dropped a remainder" in answer and "floating point" not in answer


def test_only_one_select_runs(folder):
    folder.put(LEDGER)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"

    for sql, cause in {
        "DELETE FROM ledger": "Only a SELECT",
        "ATTACH 'new.db' AS new": "Only a SELECT",
        "SELECT 1; SELECT 2": "exactly one",
        'SELECT "amout" FROM ledger': "has _row, date, account, amount",
        "SELECT sum(account) FROM ledger": '"Café" is not a number',
        "SELECT * FROM sales": "list the tables: ledger",
        endless: "ran out of time",
    }.items():
        assert cause in folder.refusal(sql, **({"most_ms": 1} if sql == endless else {}))
    assert [path.name for path in folder.path.iterdir()] == ["ledger.csv"]


def test_an_agent_totals_a_ledger_of_100000_rows_to_the_cent(shared):
    chance = random.Random(4)
    entries = [(chance.choice("AB"), chance.randrange(-(10**10), 10**12)) for _ in range(100_000)]
    cents = Counter()
    for account, amount in entries:
        cents[account] += amount
    lines = "".join(f"{account},{Decimal(amount).scaleb(-2)}\n" for account, amount in entries)
    total = Decimal(cents.total()).scaleb(-2)
    Folder(shared.workspace()).put(f"account,amount\n{lines}Total,{total}\n", "big.csv")

    def add_up(request):
        name = request.task.split()[-1].removesuffix(".csv")
        return call("query_table", sql=f"SELECT sum(amount) FROM {name}")

    shared.provider.script = team(
        {"1": steps(call("issue_alpha_directive", directive="Total it.")), "2": steps(add_up)}
    )
    result = shared.complete("1", "Total the ledger.", context_files=["big.csv"])["result"]

    assert Decimal(str(sum(amount / 100 for _, amount in entries))) != total  # floats would not do
    assert f"\n{total}\n" in result
    assert "Read big (big.csv): 100000 rows" in result and 'row 100002 "Total"' in result


def test_a_query_follows_its_turns_writes_and_stays_in_the_workspace(shared, tmp_path):
    (tmp_path / "pay.csv").write_text("name,pay\nAnn,77777\n")
    (shared.workspace() / "pay.csv").symlink_to(tmp_path / "pay.csv")
    shared.provider.script = steps(
        calls(
            call("write_file", filename="new.csv", content=LEDGER),
            call("query_table", sql="SELECT sum(amount) FROM new"),
            call("query_table", sql="SELECT * FROM pay"),
        ),
        say("Done."),
    )

    shared.complete("2")

    _, written, linked = shared.provider.requests[-1].results
    assert "\n21234.4\n" in written
    assert linked.startswith('Error: There is no table "pay"')


def test_the_command_line_attaches_files_and_replaces_none(shared, tmp_path):
    shared.provider.script = lambda request: say(request.task.rpartition(": ")[2])
    shared.create_agent("clerk")
    shared.post(
        "/v1/clusters", {"id": "vault", "name": "Vault", "private": True, "members": ["clerk"]}
    )
    Folder(tmp_path).put(LEDGER).put("amount\n1\n", "old/ledger.csv")
    both = ["--attach", tmp_path / "ledger.csv", "--attach", tmp_path / "old/ledger.csv"]

    for _ in range(2):
        sent = shared.cli("send", "2", "Compare.", *both)
        assert sent.stdout == "attachments/ledger.csv, attachments/ledger-2.csv\n"
    shared.cli("send", "clerk", "Compare.", "--cluster", "fresh", "--detach", *both)
    missing = shared.cli("send", "2", "Compare.", "--attach", tmp_path / "none.csv")

    assert (shared.workspace() / "attachments/ledger.csv").read_text() == LEDGER
    assert shared.get("/v1/clusters/fresh")["private"]
    assert missing.returncode == 66 and "none.csv" in missing.stderr


def test_a_task_warns_of_an_attachment_that_is_not_there(shared):
    Folder(shared.workspace()).put(LEDGER)
    shared.provider.script = lambda request: say("Done.")
    task = {"message": "Total it.", "context_files": ["ledger.csv", "legder.csv"]}

    (warning,) = shared.post("/v1/agents/2/tasks", task)["warnings"]

    assert "legder.csv" in warning
