"""Writes the workbook fixture. Needs openpyxl."""

import datetime as dt
from pathlib import Path

from openpyxl import Workbook

book = Workbook()
sheet = book.create_sheet("Sales")
book.remove(book["Sheet"])
sheet.append(["Sales of 2024"])
sheet.append([])
sheet.append([None, "sold", "price", "city", "new", "day"])
sheet.append([None, "yes", 1234.567, "Zürich", True, dt.datetime(2024, 1, 31, 12)])
sheet.append([])
sheet.append([None, "no", "#N/A", " Oslo ", False, dt.date(2024, 2, 1)])
sheet.append([None, "yes", "1.25"])
sheet["C4"].number_format = "#,##0"
notes = book.create_sheet("Notes")
notes.append(["x", "y"])
notes.append([1, 2])
notes.append([3, 4])
notes.append(["#DIV/0!", 5])
book.save(Path(__file__).parent / "sales.xlsx")
