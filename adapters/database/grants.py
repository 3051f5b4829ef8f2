"""Giving a new PostgreSQL table the grants of an old one, so that other roles keep working after an upgrade."""

from sqlalchemy import Connection, text

_GRANTS = text("""
    SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, is_grantable
    FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass(:table)
""")


def grants_on(connection: Connection, table: str) -> list[tuple[str, str, bool]]:
    is_postgres = connection.dialect.name == "postgresql"
    return list(connection.execute(_GRANTS, {"table": table})) if is_postgres else []


def grant(connection: Connection, table: str, grants: list[tuple[str, str, bool]]) -> None:
    for privilege, role, is_grantable in grants:
        statement = f"GRANT {privilege} ON {table} TO {role}{' WITH GRANT OPTION' if is_grantable else ''}"
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
