"""Photos with ids and columns: folders, tables, archives, detection sets and videos."""
