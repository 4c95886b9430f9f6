"""The methods of `Database` that show and edit stored records, and keep sources private."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shiftdb._util.workers import silent
from shiftdb.api.base import Base
from shiftdb.api.inputs import Given, single
from shiftdb.chem.parse import as_molecule
from shiftdb.errors import InputError
from shiftdb.features.geometric import SPACES
from shiftdb.store import changes, findings, purging, sources, vectors, whole_records
from shiftdb.store.changes import Change
from shiftdb.store.edits import Undone, signed, undo
from shiftdb.store.findings import Finding
from shiftdb.store.public import FOLDER_PREFIX
from shiftdb.store.purging import Purged
from shiftdb.store.stored import ACCEPTED, REJECTED, StoredSpectrum

if TYPE_CHECKING:
    from shiftdb.curate.editing import FieldValues
    from shiftdb.curate.reassigning import Atom, Shifts
    from shiftdb.search.compound import Compound


class Records(Base):
    """Each edit is one change in the log, which `undo` takes back."""

    def get(self, what: Given | int, *, source: str | None = None) -> "Compound":
        """Give everything that is stored about one compound.

        Args:
            what: A source's identifier, an InChIKey, a name or synonym, a structure as for
                `predict`, or as a number the `molecule_id`.
            source: Only this collection's records.

        Returns:
            The compound with its records, spectra, findings and history.
        """
        from shiftdb.search.lookup import get

        return get(self._store, what, source, lambda: single(what, self._store))

    def get_spectrum(self, spectrum_id: int) -> StoredSpectrum:
        """Give one stored spectrum.

        Args:
            spectrum_id: Its id.

        Returns:
            Its conditions, signals, cross peaks and assignment.
        """
        with self._store.transaction() as tx:
            return whole_records.one_spectrum(tx, spectrum_id)

    def history(self, limit: int = 50) -> list[Change]:
        """List the latest changes, however they were made.

        Args:
            limit: The most to give.

        Returns:
            The changes, newest first.
        """
        with self._store.transaction() as tx:
            return changes.latest(tx, _at_least_one(limit))

    def findings(
        self, *, source: str | Sequence[str] | None = None, limit: int | None = None
    ) -> list[Finding]:
        """List what the last audit found in the spectra that are still in use.

        Args:
            source: Only this collection, or these.
            limit: The most to give. The default is all.

        Returns:
            The findings, worst first.
        """
        with self._store.transaction() as tx:
            found = findings.stored_findings(tx, sources=sources.names_in(source))
        return found[: None if limit is None else _at_least_one(limit)]

    def apply_finding(self, spectrum_id: int, *, author: str | None = None) -> str:
        """Make the repair that the last audit proposed, as an edit that can be undone.

        Args:
            spectrum_id: The spectrum of the finding.
            author: Who makes the change, for the history.

        Returns:
            The finding's explanation.
        """
        return findings.apply_finding(self._store, spectrum_id, author)

    def undo(
        self,
        change_id: int | None = None,
        *,
        spectrum_id: int | None = None,
        author: str | None = None,
    ) -> list[Undone]:
        """Take back one change.

        Args:
            change_id: From `history`, an edit's result, or an ingest's report. The default is your
                own latest that is still in effect; with `author`, that author's.
            spectrum_id: Take back only the part of the change that concerns this spectrum.
            author: Who takes it back, for the history.

        Returns:
            What was restored in each row.
        """
        return undo(self._store, change_id, spectrum_id, author)

    def edit(
        self, spectrum_id: int, values: Mapping[str, object], *, author: str | None = None
    ) -> Change:
        """Change a spectrum's conditions or its note.

        Args:
            spectrum_id: The spectrum.
            values: Any of `solvent`, `temperature` (K), `frequency` (MHz), `assignment_method` and
                `note`. None clears one.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.editing import edit_spectrum

        return self._change(author, edit_spectrum, spectrum_id, values)

    def reassign(
        self, spectrum_id: int, shifts: Mapping[Any, "Shifts"], *, author: str | None = None
    ) -> Change:
        """Give atoms their shifts: to correct a value, swap two, or assign an unassigned signal.

        Equivalent atoms that share an atom's value change with it, unless they are named too.

        Args:
            spectrum_id: The spectrum.
            shifts: For each atom of the stored molecule, as an index from 0 or a label such as
                `C4`: a shift, two for the protons of a CH2, or None to leave it without one.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.reassigning import reassign

        return self._change(author, reassign, spectrum_id, shifts)

    def confirm(
        self, spectrum_id: int, atoms: Iterable["Atom"] | None = None, *, author: str | None = None
    ) -> Change:
        """Make automatic shifts a person's, so that they count in full and no model changes them.

        Args:
            spectrum_id: The spectrum.
            atoms: Indices from 0, or labels such as `C4`. The default is the confident ones.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.reassigning import confirm

        return self._change(author, confirm, spectrum_id, atoms)

    def reject(
        self, spectrum_id: int, reason: str | None = None, *, author: str | None = None
    ) -> Change:
        """Take a spectrum out of predictions, searches and exports. It stays stored.

        Args:
            spectrum_id: The spectrum.
            reason: Is added to its note.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.editing import set_status

        return self._change(author, set_status, spectrum_id, REJECTED, reason)

    def accept(
        self, spectrum_id: int, reason: str | None = None, *, author: str | None = None
    ) -> Change:
        """Put a rejected spectrum back in use.

        Args:
            spectrum_id: The spectrum.
            reason: Is added to its note.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.editing import set_status

        return self._change(author, set_status, spectrum_id, ACCEPTED, reason)

    def rename(self, record_id: int, name: str | None, *, author: str | None = None) -> Change:
        """Change the name in a record.

        Args:
            record_id: The record, as `get` gives it.
            name: The compound's name, or None.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.editing import rename

        return self._change(author, rename, record_id, name)

    def annotate(
        self, record_id: int, fields: Mapping[str, "FieldValues"], *, author: str | None = None
    ) -> Change:
        """Set some of a record's fields, and leave the others.

        Args:
            record_id: The record, as `get` gives it.
            fields: For `synonym`, `doi`, `note` or any other name: a text, several, or None to
                remove the field.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.editing import annotate

        return self._change(author, annotate, record_id, fields)

    def correct_structure(
        self,
        record_id: int,
        structure: Given,
        atoms: Mapping[int, int] | None = None,
        *,
        author: str | None = None,
    ) -> Change:
        """Move a record's measured spectra to the right structure. It needs the rights of `ingest`.

        Assignments are kept if only stereochemistry, bond orders, charges or heteroatoms differ.
        Otherwise the signals become unassigned ones, which shiftdb assigns anew.

        Args:
            record_id: The record, as `get` gives it.
            structure: The right structure, as for `predict`.
            atoms: To keep assignments all the same: for stored atoms, their indices in `structure`.
            author: Who makes the change, for the history.

        Returns:
            The change.
        """
        from shiftdb.curate.correcting import correct_structure

        mol = as_molecule(single(structure, self._store))
        with self._store.transaction() as tx:
            has_3d = not any(
                vectors.lacking(tx, s.identity) for s in SPACES.values() if s.available
            )
        change = self._change(author, correct_structure, record_id, mol, atoms)
        self._derive(has_3d, silent)
        return change

    def _change(self, author: str | None, edit: Callable[..., None], *arguments: object) -> Change:
        with signed(self._store, author) as tx:
            last = changes.last_logged(tx)
            edit(tx, *arguments)
            return changes.made_since(tx, last, author)

    def visibility(self) -> dict[str, str]:
        """Say of each collection, and each data set of solids, if it is `public` or `private`."""
        with self._store.transaction() as tx:
            return sources.visibility(tx)

    def publish(self, source: str) -> None:
        """Make a collection public, with what is loaded into it later.

        Args:
            source: Its name, or that of a data set of solids.
        """
        self._set_visibility(source, sources.PUBLIC)

    def make_private(self, source: str) -> None:
        """Make a collection private again.

        Args:
            source: Its name, or that of a data set of solids.
        """
        self._set_visibility(source, sources.PRIVATE)

    def _set_visibility(self, source: str, value: str) -> None:
        from shiftdb.ingest.public_vectors import keep_public_vectors

        if sources.set_visibility(self._store, source, value):
            self._drop_folders(f"{FOLDER_PREFIX}*")
        keep_public_vectors(self._store, self._workers, silent)

    def purge(
        self, source: str, source_id: str | None = None, *, keep_models: bool = False
    ) -> Purged:
        """Delete a collection or a record for good, with its vectors, index files and history.

        It cannot be undone.

        Args:
            source: The collection, or a data set of solids.
            source_id: Only this record of it, in all its versions.
            keep_models: Keep the models that `train` fitted, though they may have learnt from it.

        Returns:
            What was deleted.
        """
        purged = purging.purge(self._store, source, source_id, keep_models)
        self._index_cache.forget()
        self._drop_folders("*/")  # of the public view, and an unfinished training's
        if purged.models:
            self._derive(False, silent)
        return purged

    def _drop_folders(self, pattern: str) -> None:
        for folder in self._index_cache.folder().glob(pattern):
            shutil.rmtree(folder, ignore_errors=True)


def _at_least_one(limit: int) -> int:
    if limit < 1:
        raise InputError("the limit must be at least 1")
    return limit
