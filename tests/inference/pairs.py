"""Pairs whose probabilities are pinned in test_classifier.py."""


def timetable(stops):
    return " ".join(f"Bus {line} leaves from stand {line % 7 + 1} every {line % 5 + 10} minutes." for line in stops)


PAIRS = [
    ("The ferry runs all year.", "The ferry does not run in winter."),
    ("Parking is free for guests.", "Guests need not pay to park."),
    ("The library lends laptops.", "Most people borrow a laptop on Monday."),
    ("The Zürich café opens at 7:30, except on holidays.", "You can usually get a coffee there at 8 ☕"),
    # Over 300 tokens, where distant positions share buckets.
    (f"The depot closes on Sundays. {timetable(range(1, 36))}", "Some buses leave the depot at weekends."),
]
