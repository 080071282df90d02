"""The database itself: connections, schema, migrations and backups."""
