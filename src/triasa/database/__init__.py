"""Connections, tables, migrations, the writer and the incremental maxima."""
