"""Replacing a table on Spark and Trino, which have no transaction that spans statements."""

from abc import abstractmethod
from contextlib import suppress

from nbsql.engines import names
from nbsql.engines.base import Objects, unique
from nbsql.engines.remote import Remote
from nbsql.errors import NbsqlError, warn


class Replacing(Remote):
    """An engine that replaces a table in one step where its catalog can, and otherwise by renaming."""

    @abstractmethod
    def _replace_atomically(self, name: str, sql: str, objects: Objects) -> bool:
        """Whether it did. If the catalog cannot, nothing has changed."""

    @abstractmethod
    def _create(self, name: str, sql: str, objects: Objects) -> None: ...

    @abstractmethod
    def _exists(self, name: str) -> bool: ...

    @abstractmethod
    def _rename(self, name: str, new_name: str) -> None: ...

    def write_table(self, sql: str, objects: Objects, name: str) -> None:
        if self._replace_atomically(name, sql, objects):
            return
        new = self._beside(name, "nbsql_new")
        try:
            self._create(new, sql, objects)
            if self._exists(name):
                self._swap(name, new)
            else:
                self._put_in_place(name, new)
        except BaseException:
            with suppress(NbsqlError):  # the first error is the one that says what happened to the table
                self.rows(f"DROP TABLE IF EXISTS {new}", {})
            raise

    def _beside(self, name: str, stem: str) -> str:
        """An unused name in the same schema."""
        *schema, table = names.table_name(name, self.dialect)
        return names.quoted((*schema, f"{table}_{unique(stem)}"), self.dialect)

    def _put_in_place(self, name: str, new: str) -> None:
        """With no old table to lose, a catalog that refuses to rename can be given a copy."""
        try:
            self._rename(new, name)
        except NbsqlError:
            self._create(name, f"SELECT * FROM {new}", {})
            self._discard(new, name)

    def _swap(self, name: str, new: str) -> None:
        """The old table is only moved aside until the new one has its name."""
        old = self._beside(name, "nbsql_old")
        try:
            self._rename(name, old)
            self._rename(new, name)
        except BaseException as error:
            self._restore(name, old, error)
            if not isinstance(error, NbsqlError):
                raise
            raise NbsqlError(
                f"{name} is unchanged, because it could be neither replaced in one step nor renamed. "
                f"Write to a new name, or drop it first. The engine said: {error}"
            ) from error
        self._discard(old, name)

    def _restore(self, name: str, old: str, cause: BaseException) -> None:
        """A rename that was interrupted may have happened all the same, so the catalog is asked."""
        where = f"in {old} if that exists, and otherwise still in {name}"
        try:
            if self._exists(old):
                where = f"in {old}"
                self._rename(old, name)
        except NbsqlError as error:
            reason = str(cause) or "interrupted"
            raise NbsqlError(
                f"Replacing {name} failed part of the way ({reason}). Its old rows are {where}."
            ) from error

    def _discard(self, spare: str, name: str) -> None:
        try:
            self.rows(f"DROP TABLE {spare}", {})
        except NbsqlError as error:
            warn(f"Wrote {name}, but could not drop {spare}, which is no longer needed: {error}")
