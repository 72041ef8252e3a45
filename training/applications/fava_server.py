"""Fava, with a household's Beancount ledger."""

import re
from pathlib import Path

from application import pip

KEEPS_DATA_IN_MEMORY = True
SETTLES_IN_MS = 800
# A new entry begins with the date of today.
VOLATILE = r"20(2[5-9]|[3-9]\d)-\d\d-\d\d"
ACCOUNTS = """
Assets:Bank:Checking Assets:Bank:Savings Assets:Cash Liabilities:Visa Income:Salary Equity:Opening
Expenses:Food:Groceries Expenses:Food:Restaurants Expenses:Home:Rent Expenses:Home:Repairs
Expenses:Transport Expenses:Sport
"""
CHECKING, VISA = "Assets:Bank:Checking", "Liabilities:Visa"
TRANSACTIONS = [
    ("01-02 *", "", "Opening balance", CHECKING, "Equity:Opening", 3000),
    ("01-03 *", "Elm Lettings", "January rent", "Expenses:Home:Rent", CHECKING, 900),
    ("01-12 *", "Green Grocer", "Weekly shop", "Expenses:Food:Groceries", VISA, 64.2),
    ("01-28 *", "Harbour Ltd", "January pay", CHECKING, "Income:Salary", 2400),
    ("02-03 *", "Elm Lettings", "February rent", "Expenses:Home:Rent", CHECKING, 900),
    ("02-09 *", "Green Garden Cafe", "Lunch", "Expenses:Food:Restaurants", VISA, 18.5),
    ("02-14 *", "City Gym", "Membership", "Expenses:Sport", VISA, 35),
    ("02-15 *", "City Gym", "Membership", "Expenses:Sport", VISA, 35),
    ("02-20 !", "Quick Plumbing", "Kitchen tap", "Expenses:Home:Repairs", CHECKING, 120),
    ("03-01 *", "City Transit", "Monthly pass", "Expenses:Transport", CHECKING, 49),
    ("03-04 *", "Green Grocer", "Weekly shop", "Expenses:Food:Groceries", VISA, 71.8),
]
OTHERS = """
2024-01-15 event "employer" "Harbour Ltd"
2024-02-05 note Liabilities:Visa "Limit raised to 2000"
2024-02-06 note Liabilities:Visa "New card ordered"
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, "fava==1.30.16", "beancount==3.2.3")
    lines = ['option "title" "Household"', 'option "operating_currency" "EUR"', ""]
    lines += [f"2024-01-01 open {account}" for account in ACCOUNTS.split()]
    for day, payee, narration, debit, credit, amount in TRANSACTIONS:
        lines += ["", f'2024-{day} "{payee}" "{narration}"']
        lines += [f"  {debit}  {amount:.2f} EUR", f"  {credit}"]
    (data / "books.beancount").write_text("\n".join([*lines, OTHERS]))


def command(folder: Path, data: Path, port: int) -> list[str]:
    ledger = str(data / "books.beancount")
    return [f"{folder}/venv/bin/fava", "--host=127.0.0.1", f"--port={port}", ledger]


def holds(data: Path, check: str) -> bool:
    """Each line is `COUNT PATTERN`, for the ledger with each run of white space as one space."""
    ledger = " ".join((data / "books.beancount").read_text().split())
    lines = (line.split(maxsplit=1) for line in check.strip().splitlines())
    return all(len(re.findall(pattern, ledger)) == int(count) for count, pattern in lines)
