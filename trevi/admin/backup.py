"""Back a deployment up while it runs, and restore it."""

import logging
import shutil
import sqlite3
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from lstc.util.atomic import sync
from trevi.admin.deployment import is_running
from trevi.deploy import keyring
from trevi.deploy.home import Home
from trevi.protocol.backup import BackUp
from trevi.protocol.delivery import BackUpDelivery
from trevi.protocol.errors import TreviError
from trevi.protocol.files import Document, read_document, write_document
from trevi.protocol.lexical import BackUpLexical
from trevi.protocol.parser import BackUpParser
from trevi.servers.backup import copy_database
from trevi.servers.database import is_owned, open_database, owning
from trevi.servers.delivery.archive import Archive
from trevi.servers.delivery.schema import MIGRATIONS as DELIVERY
from trevi.servers.lexical.store import MIGRATIONS as LEXICAL
from trevi.servers.parser.journal import MIGRATIONS as JOURNAL
from trevi.servers.parser.journal import Journal

_log = logging.getLogger(__name__)

# A story leaves the journal only once delivery has it, and names only models published before.
# So in this order, every story acknowledged before the backup began is in it.
_IN_ORDER: tuple[type[BackUp], ...] = (BackUpParser, BackUpDelivery, BackUpLexical)
_MANIFEST = "backup.json"
_WAIT_S = 10


class Manifest(Document, frozen=True):
    began: str


def back_up(home: Home, folder: Path) -> None:
    """The folder is laid out as a home is. Its manifest, written last, marks it as whole."""
    home.check_has_servers()
    copy, began = Home(folder), datetime.now(UTC).isoformat(timespec="seconds")
    if copy.folder.exists() and (not copy.folder.is_dir() or any(copy.folder.iterdir())):
        raise TreviError(f"{folder} is not an empty folder; name a new one for each backup.")
    if copy.folder.is_relative_to(home.keys) or copy.folder.is_relative_to(home.data):
        raise TreviError(f"{folder} is inside what would be copied; name a folder elsewhere.")
    copy.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        copy.data.mkdir(mode=0o700)
        for request in _IN_ORDER:
            _copy(home, request(folder=str(copy.data), wait=_WAIT_S))
        shutil.copytree(home.keys, copy.keys, ignore=shutil.ignore_patterns("lock"))
        shutil.copy2(home.settings_file, copy.settings_file)
        sync(*copy.folder.rglob("*"))
        write_document(Manifest(began=began), copy.folder / _MANIFEST)
    except BaseException:
        for part in (copy.data, copy.keys):  # A full disk gets its room back.
            shutil.rmtree(part, ignore_errors=True)
        copy.settings_file.unlink(missing_ok=True)
        raise


def restore(home: Home, folder: Path) -> None:
    copy = Home(folder)
    if not all(map(Path.exists, [copy.folder / _MANIFEST, copy.settings_file, copy.allow_list])):
        raise TreviError(f"{folder} is no whole backup; name a folder that `trevi backup` wrote.")
    if copy.folder == home.folder or home.is_joined():
        raise TreviError(f"Cannot restore into {home.folder}; name another folder with --home.")
    manifest = read_document(Manifest, copy.folder / _MANIFEST)
    home.folder.mkdir(parents=True, exist_ok=True)
    with home.changing(), tempfile.TemporaryDirectory(dir=home.folder) as scratch:
        if is_running(home):
            raise TreviError(f"The deployment in {home.folder} is running; `trevi down` first.")
        staged = _staged(copy, Home(scratch))
        embargoed = _park_embargoed(staged, manifest.began)
        # Keys revoked since the backup stay revoked.
        has_its_keys = home.key_file("server").exists() and home.server_key() == copy.server_key()
        parts = [staged.data] if has_its_keys else [staged.data, staged.keys]
        aside = _swap(home.folder, parts)
        if not home.exists():
            home.save(copy.settings())
        home.create()
    if aside:
        _log.info("What was there before is in %s.", aside)
    if not has_its_keys:
        names = ", ".join(key.name for key in keyring.listed(home))
        _log.warning("These keys are let in: %s. Revoke again any that you revoked since.", names)
        if home.tokens.exists():
            _log.warning("The same goes for the desk's tokens; see `trevi tokens list`.")
    _log.info("Restored. Run `trevi up`, and feed again what came after %s.", manifest.began)
    _log.info("Subscriptions made after that time must be made again before you feed.")
    if embargoed:
        _log.warning("Then `trevi parked retry` lets %d embargoed stories go on.", embargoed)


def _copy(home: Home, request: BackUp) -> None:
    database = home.database(request.server)
    if is_owned(database):
        with home.proxy("admin") as servers:
            while not servers.call(request).done:
                pass
    elif database.exists():
        with owning(database):
            copy_database(database, Path(request.folder))
    else:
        raise TreviError(f"There is no {database} to back up; start it once with `trevi up`.")


def _staged(copy: Home, staged: Home) -> Home:
    """Checked and made ready beside the home, which a damaged backup then leaves as it was."""
    copy.settings()
    shutil.copytree(copy.keys, staged.keys, copy_function=shutil.copyfile)
    staged.keys.chmod(0o700)
    for key in staged.keys.iterdir():
        key.chmod(0o600)  # The backup may have been on a disk that keeps no modes.
    staged.data.mkdir(mode=0o700)
    for request, migrations in zip(_IN_ORDER, (JOURNAL, DELIVERY, LEXICAL), strict=True):
        source, file = copy.database(request.server), staged.database(request.server)
        try:
            if not Path(shutil.copyfile(source, file)).stat().st_size:
                raise sqlite3.DatabaseError("it is empty")
            with open_database(file, migrations) as database, database:
                if (found := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(found)
                if request is not BackUpParser:  # Positions in the old log mean nothing now.
                    database.execute("UPDATE log SET id = lower(hex(randomblob(8)))")
        except (FileNotFoundError, sqlite3.Error, TreviError) as error:
            cause = error.__cause__ or error
            raise TreviError(f"Cannot restore {source} ({cause}); use another backup.") from error
    sync(*staged.folder.rglob("*"))
    return staged


def _park_embargoed(staged: Home, began: str) -> int:
    """They may have been killed since, and would go out before the kill could be fed again."""
    with (
        open_database(staged.database("delivery"), DELIVERY) as archive,
        open_database(staged.database("parser"), JOURNAL) as journal,
    ):
        reason = "it was under embargo in a restored backup; feed any later kills, then retry it"
        return Journal(journal).park_embargoed(Archive(archive).give_back_held(), began, reason)


def _swap(folder: Path, parts: list[Path]) -> Path | None:
    aside = folder / f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"
    for part in parts:
        if (former := folder / part.name).exists():
            aside.mkdir(mode=0o700, exist_ok=True)
            former.rename(aside / part.name)
        part.rename(former)
    sync(folder)
    return aside if aside.exists() else None
