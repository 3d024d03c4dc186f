"""One table, as R, pandas and spreadsheets save it."""

import csv
import gzip
import io


def joined(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def decimal_commas(rows):
    return [[str(v).replace(".", ",") if isinstance(v, float) else v for v in row] for row in rows]


def padded(rows, *above):
    return [[*row, *[""] * (len(rows[0]) - len(row))] for row in [*above, *rows]]


def as_r(rows, separator, corner=()):
    return joined([[*corner, *rows[0][1:]], *rows[1:]], separator, quoting=csv.QUOTE_NONNUMERIC)


FORMS = {
    "clean": joined,
    "tabs": lambda rows: joined(rows, "\t"),
    "write.csv": lambda rows: as_r(rows, ",", [""]),
    "write.table": lambda rows: as_r(rows, " "),
    "no corner": lambda rows: joined([rows[0][1:], *rows[1:]], "\t"),
    "row numbers": lambda rows: joined([[i or "", *row] for i, row in enumerate(rows)]),
    "decimal commas": lambda rows: joined(decimal_commas(rows), ";"),
    "decimal commas, no corner": lambda r: joined(decimal_commas([r[0][1:], *r[1:]]), ";"),
    "decimal commas, tabs": lambda rows: joined(decimal_commas(rows), "\t"),
    "excel": lambda rows: "\ufeff" + joined(rows).replace("\n", "\r\n"),
    "old mac": lambda rows: joined(rows).replace("\n", "\r"),
    "sep line": lambda rows: "sep=;\n" + joined(rows, ";"),
    "title": lambda rows: "Table S1; all cells, day 3\n\n" + joined(rows),
    "padded title": lambda rows: joined(padded(rows, ["Table S1"], ["Exported:", "today"], [])),
    "comment": lambda rows: "# made by a pipeline\n" + joined(rows, "\t"),
    "blank rows": lambda rows: "\n" + joined(padded([*rows[:2], [], *rows[2:], [], []])) + " \n",
    "empty last column": lambda rows: joined([[*row, ""] for row in rows]),
    "spaces": lambda rows: joined(rows).replace(",", " , "),
    "total": lambda rows: joined(padded([*rows, ["Total", 9]])),
    "gzip": joined,
}


def save(rows, form, folder):
    data = FORMS[form](rows).encode()
    path = folder / ("table.CSV.GZ" if form == "gzip" else "table.csv")
    path.write_bytes(gzip.compress(data) if form == "gzip" else data)
    return path


def written(folder, text, name="table.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name
