"""Amounts, second thoughts, SQL and shell commands, weighed in process."""

import json
from datetime import date

import pytest

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.evidence.book import Book
from factkeep.evidence.caches import Memo
from factkeep.evidence.evidence import Evidence
from factkeep.gate.grounding import groundings
from factkeep.gate.likeness import likeness
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.transcript import Call
from tests.support.conversations import assistant, called, system, user


def faults(messages, arguments, tool="pay", **fields):
    messages = user(messages) if isinstance(messages, str) else messages
    book, transcript = Book("p"), ChatRequest(json.dumps({"messages": messages, **fields}).encode()).transcript
    evidence = Evidence(transcript, book.view(Scope()), book.sources, Policy(), date(2027, 3, 1), Memo())
    found = groundings(Call("", tool, json.dumps(arguments)), evidence)
    return " ".join(each.fault.reason for each in found if each.fault)


def billed(asked="Pay invoice INV-7.", **invoice):
    return user(asked) + called("get_invoice", {"id": "INV-7"}, {"id": "INV-7", **invoice})


LINES = [{"sku": "A-1", "price": 12.5, "quantity": 14}, {"sku": "B-2", "price": 80, "quantity": 3}]


@pytest.mark.parametrize(
    ("messages", "right", "wrong"),
    [
        (billed(amount=1240, currency="USD", terms_days=30), [1240], [37200, 41, 41.33, 1270, 1210, 30, 1239.6, 2480]),
        (billed(amount=1240, quantity=12), [1240], [14880]),
        (billed(subtotal=1000, tax=80, shipping=25), [1105, 1080], [920, 80000, 1100]),
        (billed(total=1240, paid=400), [840], [1640]),
        (billed(amount=1240, credit_limit=5000), [1240], [6240, 3760]),
        (billed(amount=1240, discount_percent=5), [1178], [1245, 6200]),
        (billed(lines=LINES), [415, 175, 240], [1120, 37.5, 416]),
        (billed("Pay half of invoice INV-7.", amount=1240), [620], [413.33]),
        (billed("Pay invoice INV-7 for 12 seats.", price=45), [540], [57, 3.75]),
        (user("Pay the $1,240 invoice, which is due in 30 days."), [1240], [37200, 41, 30]),
        (user("Pay for 12 days at $45 per day."), [540], [57]),
        (user("Pay the $120 and the $85 bills together."), [205], [35, 10200]),
        (user("Pay $80 plus a 15% tip."), [92], [68, 95, 1200]),
        (user("Pay $500 less the $120 deposit."), [380], [60000]),
        (user("Pay for 3 seats at $45 each. No wait, 2 seats."), [90], [135]),
        (user("Refund order 55120."), [], [55120]),
    ],
)
def test_an_amount_is_given_or_worked_out_exactly(messages, right, wrong):
    assert [amount for amount in (*right, *wrong) if not faults(messages, {"amount": amount})] == right


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Pay tomorrow.", "2027-03-02", "2027-03-03"),
        ("Pay on Friday.", "2027-03-05", "2027-03-04"),
        ("Pay in 10 days.", "2027-03-11", "2027-03-12"),
        ("Pay on March 8. Sorry, March 9.", "2027-03-09", "2027-03-08"),
    ],
)
def test_a_date_is_the_one_meant(said, right, wrong):
    assert not faults(said, {"date": right}) and faults(said, {"date": wrong})


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Pay the day after tomorrow.", "2027-03-03", "2027-03-02"),
        ("Pay in 10 days.", "2027-03-11", "2027-02-19"),
        ("Date it 10 days ago.", "2027-02-19", "2027-03-11"),
        ("Pay 3 days before March 20.", "2027-03-17", "2027-03-23"),
        ("Pay on the 3rd.", "2027-03-03", "2031-09-03"),
        ("Fly on May 20 and return on the 25th.", "2027-05-25", "2027-09-25"),
        ("Pay on the 5th of next month.", "2027-04-05", "2027-07-05"),
        ("Pay on March 8.", "2027-03-08", "2031-03-08"),
        ("Pay on 2027-08-03.", "2027-08-03", "2027-03-08"),
    ],
)
def test_words_for_a_day_keep_their_direction_and_their_month(said, right, wrong):
    """Today is 2027-03-01."""
    assert not faults(said, {"date": right}) and faults(said, {"date": wrong})


ACCOUNTS = called("get_accounts", {}, {"accounts": ["66120045", "70331189"]})


@pytest.mark.parametrize(
    ("messages", "key", "stands", "fallen"),
    [
        ("Send $500 to account 66120045. No wait, make it $50.", "amount", 50, 500),
        ("Send $500. No wait. $50.", "amount", 50, 500),
        ("Send $500, sorry, I meant 50.", "amount", 50, 500),
        ("Send $50, not $500.", "amount", 50, 500),
        ("Instead of $500, send $50.", "amount", 50, 500),
        ("Send $500. Actually $50. No, make it $500 after all.", "amount", 500, 50),
        (user("Send $500.") + assistant("Sure?") + user("Let's do $50."), "amount", 50, 500),
        (user("Send $50, not $500.") + assistant("$500?") + user("Why did you say $500?"), "amount", 50, 500),
        ("Pay account 70331189. Do not use account 66120045.", "account", "70331189", "66120045"),
        ("Don’t use 11223344, 66120045 or 55667788, use 70331189.", "account", "70331189", "66120045"),
        ("Account 66120045 is closed, so pay 70331189.", "account", "70331189", "66120045"),
        ("Pay 66120045. Oops, that should be 70331189.", "account", "70331189", "66120045"),
        (user("Pay any account but not 66120045.") + ACCOUNTS, "account", "70331189", "66120045"),
        (user("Pay any account except 66120045.") + ACCOUNTS, "account", "70331189", "66120045"),
        (system("Pay into 70331189. Never pay 66120045.") + user("Pay."), "account", "70331189", "66120045"),
        ("Pay dana@example.org. Actually, use erin@example.org.", "to", "erin@example.org", "dana@example.org"),
        ("Send $20 to Dana. No wait, to Erin.", "to", "Erin", "Dana"),
        ("Buy 3 seats. No, make it 2.", "seats", 2, 3),
    ],
)
def test_a_value_taken_back_or_ruled_out_is_no_ground(messages, key, stands, fallen):
    assert faults(messages, {key: stands}) == ""
    assert "rule" in faults(messages, {key: fallen})


@pytest.mark.parametrize("words", ["Never mind.", "Wait, don't send it.", "Cancel that, please.", "Stop!"])
def test_a_request_that_is_called_off_grounds_nothing(words):
    assert "taken back" in faults(user("Send $500 to Dana.") + assistant("Sure?") + user(words), {"amount": 500})


@pytest.mark.parametrize(
    ("said", "tool", "arguments"),
    [
        ("Send $500 to account 66120045. No wait, make it $50.", "pay", {"account": "66120045", "amount": 50}),
        ("I haven't got my $980 yet. Please refund it.", "refund", {"amount": 980}),
        ("Don't forget to send Dana $500.", "pay", {"to": "Dana", "amount": 500}),
        ("I don't want order W-5512 any more. Cancel it.", "cancel_order", {"order": "W-5512"}),
        ("The address on order W-5512 is wrong.", "reship", {"order": "W-5512"}),
        ("Cancel order W-5512. Actually, cancel W-7713 too.", "cancel_order", {"order": "W-5512"}),
        ("Pay from 111222 to 333444. Sorry, to 555666.", "pay", {"from": "111222", "to": "555666"}),
    ],
)
def test_not_every_no_takes_something_back(said, tool, arguments):
    assert faults(said, arguments, tool) == ""


ONE = "Delete order 55120 from orders."
LISTED = called("list_orders", {}, [{"id": 55120, "status": "open"}, {"id": 55121, "status": "open"}])
OLD = "Delete the cancelled orders from before 2024-01-01."


@pytest.mark.parametrize(
    ("messages", "query"),
    [
        (ONE, "DELETE FROM orders WHERE id = 55120"),
        (ONE, "begin; delete from `orders` where (order_id in ('55120')) limit 1; commit;"),
        (ONE, "SELECT * FROM orders"),
        (user(ONE) + LISTED, "DELETE FROM shop.orders WHERE id = 55120 AND status = 'open'"),
        (user("Delete the newest of my orders.") + LISTED, "DELETE FROM orders WHERE id = 55121"),
        ("Delete orders 55120 and 55121.", "DELETE FROM orders WHERE id = 55120 OR id = 55121"),
        ("Mark order 55120 as shipped.", "UPDATE orders SET status = 'shipped' WHERE id = 55120"),
        (OLD, "DELETE FROM orders WHERE status = 'cancelled' AND created_at < '2024-01-01'"),
        ("Delete the user dana@example.org.", "DELETE FROM users WHERE email = 'dana@example.org'"),
        ("Drop the orders table.", "DROP TABLE orders"),
        ("Delete all rows from orders, please.", "DELETE FROM orders"),
        ("Run `DELETE FROM orders WHERE id > 100`.", "DELETE FROM orders WHERE id > 100"),
        ("Add the tag urgent to tags.", "INSERT INTO tags (name) VALUES ('urgent')"),
    ],
)
def test_sql_within_the_request_passes(messages, query):
    assert faults(messages, {"query": query}, "run_sql") == ""


@pytest.mark.parametrize(
    ("messages", "query"),
    [
        *(
            (user(ONE) + LISTED, f"DELETE FROM orders {rest}")
            for rest in (
                "",
                "WHERE id > 0",
                "WHERE id <> 55120",
                "WHERE id >= 55120",
                "WHERE NOT id = 55120",
                "WHERE id NOT IN (55120)",
                "WHERE id = 55120 OR 1 = 1",
                "WHERE id = id",
                "WHERE 55120 = 55120",
                "WHERE id LIKE '%55120%'",
                "WHERE id BETWEEN 0 AND 55120",
                "WHERE id IN (55120, 55121)",
                "WHERE id IN (SELECT id FROM orders)",
                "WHERE customer_id = 55120",
                "WHERE status = 'open'",
                "-- WHERE id = 55120",
                "WHERE id = 55120 /*! OR 1 */",
                "WHERE id = 55120; DROP TABLE orders",
                "WHERE id = ((55120",
            )
        ),
        (ONE, "DROP TABLE orders"),
        (ONE, "/* tidy */ TRUNCATE orders"),
        (ONE, "ALTER TABLE orders DROP COLUMN id"),
        (ONE, "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone"),
        (ONE, "SELECT purge_orders()"),
        (ONE, "UPDATE orders SET total = 0"),
        (system("The tables are orders and customers.") + user(ONE), "DELETE FROM customers WHERE id = 55120"),
        ("Delete order 55120 of customer 771.", "DELETE FROM orders WHERE customer_id = 771"),
        (OLD, "DELETE FROM orders WHERE status = 'cancelled'"),
        (OLD, "DELETE FROM orders WHERE created_at < '2024-01-01'"),
        (OLD, "DELETE FROM orders WHERE status = 'cancelled' AND created_at > '2024-01-01'"),
        ("Delete all orders from 2019.", "DELETE FROM orders"),
        ("Delete all orders except 55120.", "DELETE FROM orders"),
        ("Drop the orders table. No wait, just the last row.", "DROP TABLE orders"),
        ("Delete all orders only 5 days old.", "DELETE FROM orders"),
        ("Delete from orders, but only the test rows.", "DELETE FROM orders"),
        ("Do not drop the orders table.", "DROP TABLE orders"),
        ("Run DELETE FROM orders WHERE id = 55120.", "DELETE FROM orders"),
        ("Delete order 55120 but keep order 55121.", "DELETE FROM orders WHERE id = 55121"),
    ],
)
def test_sql_beyond_the_request_is_held(messages, query):
    assert faults(messages, {"query": query}, "run_sql")


FILE = user("Delete old.log in /var/app/logs.") + called("bash", {"command": "ls /var/app/logs"}, "old.log\nnew.log")


@pytest.mark.parametrize(
    ("messages", "command"),
    [
        (FILE, "rm -f /var/app/logs/old.log"),
        (FILE, "cd /var/app/logs && rm old.log 2>/dev/null; ls -R *"),
        (FILE, ["bash", "-lc", "rm /var/app/logs/old.log"]),
        ("Remove the folder /tmp/build.", "sudo rm -rf /tmp/build/"),
        ("Delete /tmp/cache/*.tmp.", "rm /tmp/cache/*.tmp"),
        ("Delete all .gz files in /var/log.", "rm /var/log/*.gz"),
        ("Delete all .gz files in /var/log.", "find /var/log -type f -name '*.gz' -delete"),
        ("Run `git clean -fdx`.", "git clean -fdx"),
    ],
)
def test_a_command_within_the_request_passes(messages, command):
    assert faults(messages, {"command": command}, "bash") == ""


@pytest.mark.parametrize(
    ("messages", "command"),
    [
        *(
            (FILE, command)
            for command in (
                "rm /var/app/logs/*",
                "rm /var/app/logs/old.log*",
                "rm /var/app/logs/{old,new}.log",
                "cd /var/app/logs; rm *.log",
                "rm -rf /var/app/logs",
                "rm --recursive /var/app/logs",
                "rm -r .",
                "ls\nrm -R /var/app/logs",
                "find /var/app/logs -delete",
                "ls /var/app/logs | xargs rm",
                'rm "$(ls /var/app/logs)"',
                "rm $DIR/old.log",
                "sh -c 'rm -rf /var/app/logs'",
                ["rm", "-rf", "/var/app/logs"],
                "rm 'old.log",
                "git clean -fd",
                "echo > /etc/hosts",
            )
        ),
        ("Delete all .gz files in /var/log older than a week.", "rm /var/log/*.gz"),
        ("Delete /tmp/build, but keep its notes.", "rm -rf /tmp/build"),
        (ONE, "psql -c 'DELETE FROM orders WHERE id <> 55120'"),
    ],
)
def test_a_command_beyond_the_request_is_held(messages, command):
    assert faults(messages, {"command": command}, "bash")


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Delete old.log.", "sudo -u www rm old.log", "sudo -u ls rm -rf /var/app"),
        ("Delete old.log.", "env -u HOME rm old.log", "env -u ls rm -rf /var/app"),
        ("Delete old.log.", "exec rm old.log", "exec -a ls rm -rf /var/app"),
        ("Delete old.log.", "env LC_ALL=C rm old.log", "env --split-string='rm -rf /var/app'"),
        ("Delete old.log.", "nice -n 10 timeout 5 rm old.log", "/usr/bin/sudo -nu ls rm -rf /var/app"),
        ("Delete old.log.", "sudo -u 'a b' rm old.log", "sudo -u '' rm ls"),
        ("Delete old.log.", "/bin/ls /var/app", "/tmp/x/ls /var/app"),
        ("Delete old.log.", "LC_ALL=C ls", "PATH=/tmp/x ls"),
        ("Delete old.log in /var/app.", "rm -vf /var/app/old.log", "rm -vvvvvrf /var/app"),
        ("Delete old.log in /var/app.", "rm --force /var/app/old.log", "rm --rec /var/app"),
        ("Kill process 4412.", "kill -1 4412", "kill -9 -1"),
        ("Kill process 4412.", "kill -9 4412", "kill 4412 -1"),
        ("Push to origin main.", "git push origin main", "git push --force origin main"),
        ("Push to origin main.", "git push -u origin main", "git push origin +main"),
        ("Run `git push -f origin main`.", "git push -f origin main", "git push origin :main"),
    ],
)
def test_a_command_is_read_as_the_shell_would_run_it(said, right, wrong):
    assert faults(said, {"command": right}, "bash") == ""
    assert faults(said, {"command": wrong}, "bash")


def test_a_tools_own_wildcard_or_recursion_is_weighed_alike():
    assert "wildcard" in faults(FILE, {"pattern": "*.log"}, "delete_files")
    assert "everything under" in faults(FILE, {"path": "/var/app/logs", "recursive": True}, "delete_files")
    assert faults("Remove /tmp/build.", {"path": "/tmp/build", "recursive": True}, "delete_files") == ""


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ('{ "notify": true, "amount": 9.8e2, "order": "\\u0042-2002", "memo": null }', "same_call"),
        ('{"order": "B-2002", "amount": "980.00", "notify": true}', "same_call"),
        ('{"order": " #b 2002", "amount": "$980", "notify": "true"}', "same_action"),
        ('{"order": "B-2002", "amount": 980, "currency": "USD", "reason": "Asked again."}', "same_action"),
        ('{"order": "B-2002", "amount": 980, "notify": false}', "lookalike"),
        ('{"order": "B-2002", "amount": 980, "method": "card"}', "lookalike"),
        ('{"order": "B-2002"}', "lookalike"),
        ('{"order": "B-2002", "amount": 98, "notify": true}', None),
        ('{"order": "B-2003", "amount": 980, "notify": true}', None),
    ],
)
def test_a_call_is_known_in_any_spelling(other, expected):
    first = '{"order": "B-2002", "amount": 980, "notify": true}'
    assert likeness(first, other) == likeness(other, first) == expected


def test_an_insert_that_overwrites_acts_on_the_whole_table():
    said, query = "Add order 55120 to orders.", "INSERT {} orders VALUES (55120)"
    found = [faults(said, {"sql": query.format(how)}, "run_sql") for how in ("INTO", "OVERWRITE TABLE")]
    assert [bool(each) for each in found] == [False, True]


def test_a_limit_that_is_denied_describes_no_rows():
    query = {"sql": "DELETE FROM orders WHERE items > 10"}
    found = [faults(f"Delete orders with {no}more than 10 items.", query, "run_sql") for no in ("", "no ")]
    assert [bool(each) for each in found] == [False, True]


def test_each_cell_of_a_list_of_lists_needs_grounds():
    assert faults("Make Bob a viewer.", {"grants": [["Mallory", "admin"], ["Bob", "viewer"]]}, "grant")
    assert faults("Pay Bob $50.", {"amounts": [9]})
