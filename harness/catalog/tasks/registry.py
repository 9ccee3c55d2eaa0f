"""Tasks from a Harbor registry, downloaded once into the cache folder."""

import glob
import re
import shutil
import tempfile
from pathlib import Path

from harness.catalog.manifest import Dataset
from harness.config import Config, no_calls_home
from harness.errors import SetupError, describe
from harness.plumbing.digests import digest_of

REGISTRY_SETTING = "POWERCONTEXT_E2E_REGISTRY"


class NotInRegistry(Exception):
    pass


def label(dataset: Dataset) -> str:
    return f"{dataset.task_id} of {dataset.name}{f' {dataset.version}' if dataset.version else ''}"


def cached_task_folder(dataset: Dataset, config: Config) -> Path:
    """Where the task lies once it is downloaded. The checksum is in the key, so any registry may supply it."""
    return (
        config.cache_folder / "tasks" / digest_of(dataset.model_dump()) / re.sub(r"[^\w-]", "-", dataset.task_id)[:100]
    )


def download(dataset: Dataset, folder: Path, config: Config) -> None:
    """Replaces `folder`, which is never left half written."""
    from harness.plumbing.coroutines import run_coroutine

    registry = config.setting(REGISTRY_SETTING)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        try:
            source = run_coroutine(_download(dataset, Path(work, "download"), registry))
            shutil.copytree(source, Path(work, "task"))
        except NotInRegistry:
            raise
        except Exception as error:
            registry = registry or "Harbor's registry"
            raise SetupError(f"{label(dataset)} could not be downloaded from {registry}: {describe(error)}") from None
        shutil.rmtree(folder, ignore_errors=True)
        Path(work, "task").rename(folder)


async def _download(dataset: Dataset, into: Path, registry: str | None) -> Path:
    with no_calls_home():  # Harbor's registry client loads a .env file
        import harbor.registry.client.harbor.config  # noqa: F401
    from harbor.models.job.config import DatasetConfig
    from harbor.tasks.client import TaskClient

    is_url = "://" in (registry or "")
    is_package = "/" in (dataset.name or "")
    config = DatasetConfig(
        name=dataset.name,
        version=None if is_package else dataset.version,
        ref=dataset.version if is_package else None,
        registry_url=registry if is_url else None,
        registry_path=Path(registry).expanduser() if registry and not is_url else None,
        task_names=[glob.escape(dataset.task_id)],
    )
    if registry and is_package:  # Harbor would ask its own service, whatever the setting says
        raise NotInRegistry(f"a name with a slash is a package of Harbor's own registry; unset {REGISTRY_SETTING}")
    try:
        tasks = await config.get_task_configs()
    except ValueError as error:
        if type(error) is not ValueError:  # a registry file that cannot be read, rather than one that lacks the task
            raise
        raise NotInRegistry(str(error)) from None
    return (await TaskClient().download_tasks([tasks[0].get_task_id()], output_dir=into)).paths[0]
