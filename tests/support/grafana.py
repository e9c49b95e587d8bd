"""Grafana's part, played on the committed JSON: expand the variables, and run each query."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import psycopg

from lab_server.resources import PROVISIONING
from lab_server.storage.reader import grant_reader

DASHBOARDS = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted(PROVISIONING.glob("dashboards/microjoule/*.json"))
}
ALL = "$__all"
ROLE = "microjoule_grafana"


@contextmanager
def connected_as_grafana(lab):
    grant_reader(lab.engine, ROLE, "a password for tests")
    with psycopg.connect(lab.database_url, user=ROLE, autocommit=True) as connection:
        yield connection


class Page:
    """A dashboard as it opens: each variable has the value in `chosen`, or else its default."""

    def __init__(self, connection, name, **chosen):
        self.connection = connection
        self.panels = DASHBOARDS[name]["panels"]
        self.variables = {each["name"]: each for each in DASHBOARDS[name]["templating"]["list"]}
        self.values, self.options = {}, {}
        for name, variable in self.variables.items():
            default = self._default(variable)
            self.values[name] = chosen.get(name, default)

    def _default(self, variable):
        current = variable.get("current", {}).get("value")
        if variable["type"] != "query":
            return current
        rows = self.connection.execute(self.expand(variable["query"])).fetchall()
        options = self.options[variable["name"]] = {row[-1]: row[0] for row in rows}
        if not variable["multi"]:
            return next(iter(options), "")
        if current == [ALL] or not options:
            return ALL
        return [value for value in current if value in options] or list(options)[:1]

    def expand(self, sql):
        sql = re.sub(r"\$\{(\w+):sqlstring\}", lambda found: self._sqlstring(found[1]), sql)
        end = datetime.now(UTC) + timedelta(minutes=1)
        start, end = (f"'{time.isoformat()}'" for time in (end - timedelta(days=30), end))
        macros = {"__timeFrom": start, "__timeTo": end}
        macros["__timeFilter"] = f"{{}} BETWEEN {start} AND {end}"
        sql = re.sub(r"\$(\w+)\(([^)]*)\)", lambda found: macros[found[1]].format(found[2]), sql)
        assert not re.search(r"\$[{\w]", sql), "a variable that is not expanded as sqlstring"
        return sql

    def _sqlstring(self, name):
        value = self.values[name]
        if value == ALL:
            return self.variables[name]["allValue"]
        texts = map(str, value if isinstance(value, list) else [value])
        return ",".join("'" + text.replace("'", "''").replace('"', '\\"') + "'" for text in texts)

    def query(self, panel):
        [target] = panel["targets"]
        return self.connection.execute(self.expand(target["rawSql"]))

    def __getitem__(self, title):
        """The rows of the first panel whose title starts so."""
        cursor = self.query(next(each for each in self.panels if each["title"].startswith(title)))
        names = [column.name for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    @property
    def notice(self):
        return " ".join(row["Note"] for row in self[""])
