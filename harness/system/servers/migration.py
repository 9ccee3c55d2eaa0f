"""PowerContext's `db-migrate`, run as its manual says: plan, apply, verify."""

import re
from collections.abc import Callable, Sequence

from harness.errors import SetupError
from harness.system.databases.database import Database
from harness.system.runtime import Runtime


def has_db_migrate(runtime: Runtime) -> bool:
    """Release 1.3 makes its schema as it starts."""
    return not runtime.versions["powercontext"].startswith("1.3.")


def db_migrate(runtime: Runtime, database: Database, run: Callable[[str, Sequence[str]], str]) -> None:
    """`run` takes a name and the arguments of `powercontext`, and returns what that printed."""
    if not has_db_migrate(runtime):
        return
    evidence = ("--evidence-dir", str(database.home / "migration"), "--lock-coordination", "single-host")
    is_seekdb = database.kind == "seekdb"  # where PowerContext can make no backup
    backup = ("--backup", "skip" if is_seekdb else "auto")

    def step(name: str, *options: str) -> str:
        arguments = ("server", "db-migrate", name, *(evidence if database.kind == "oceanbase" else ()), *options)
        return run(f"PowerContext's `db-migrate {name}`", arguments)

    plan = step("plan", *backup)
    if not (plan_id := re.search(r'"plan_id": "([^"]+)"', plan)):
        raise SetupError(f"PowerContext's `db-migrate plan` named no plan: {plan}")
    consent = ("--yes", "--maintenance-confirmed", *(["--accept-no-backup"] if is_seekdb else []))
    step("apply", *backup, "--plan-id", plan_id[1], *consent)
    step("verify")
