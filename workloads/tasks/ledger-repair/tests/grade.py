"""Prints 1 once the ledger is repaired and totalled, else 0."""

from pathlib import Path

CENTS = (12500, 8000, 4350, 990, 22000, 1575, 6400, 3100, 5800, 7250)

ledger, total = (path.read_text() if path.exists() else "" for path in (Path("ledger.csv"), Path("total.txt")))
rows = [(invoice, *rest[1:]) for invoice, *rest in (line.split(",") for line in ledger.splitlines()[1:])]
expected = [(str(invoice), "EUR", str(cents)) for invoice, cents in enumerate(CENTS, 1001)]
print(int(sorted(rows) == expected and total.strip() == str(sum(CENTS))))
