"""`sample`: turns a data set into workloads."""

import tempfile
from pathlib import Path

from harness import extensions
from harness.catalog.authoring.scaffold import add_to_catalog
from harness.catalog.loading import load_workload
from harness.catalog.samplers.sampler import Sample, Sampler
from harness.catalog.samplers.sampling import LocomoSampler
from harness.catalog.tasks.harbor_task import write_files
from harness.config import Config
from harness.errors import HarnessError, InputError, describe, suggest
from harness.hosts.dialects import DIALECTS

BUILT_IN: dict[str, type[Sampler]] = {"locomo": LocomoSampler}


def find_sampler(name: str) -> type[Sampler]:
    """One of ours, or one that a package adds. No other package is imported."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    added = extensions.installed(extensions.SAMPLERS)
    if not (named := [entry for entry in added if entry.name == name]):
        raise InputError(f"There is no sampler '{name}'. {suggest(name, [*BUILT_IN, *(each.name for each in added)])}")
    if len(named) > 1:
        raise extensions.broken(named[1], f"{named[0].value} has the same name")
    return extensions.load(named[0], Sampler)  # type: ignore[type-abstract]


def write_samples(sampler: Sampler, output: Path, config: Config) -> dict[Path, Sample]:
    """Adds the sampler's workloads to a catalog, all or none. Returns them by their manifests."""
    name = type(sampler).__name__
    try:
        samples = list(sampler.samples(output, config))
    except HarnessError:
        raise
    except Exception as error:
        raise InputError(f"The sampler {name} failed: {describe(error)}") from error
    if not samples or len({sample.id for sample in samples}) < len(samples):
        raise InputError(f"The sampler {name} must make at least one workload, and give each an ID of its own.")
    for sample in samples:
        _check(sample, config)
    return dict(zip(add_to_catalog(output, {each.id: each.files for each in samples}), samples, strict=True))


def _check(sample: Sample, config: Config) -> None:
    """Refuses a sample that would not load, or would be written outside its catalog."""
    for path in map(Path, sample.files):
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"The sample '{sample.id}' has the file {path}, which lies outside the catalog.")
    with tempfile.TemporaryDirectory() as draft:
        write_files(Path(draft), sample.files)
        load_workload(Path(draft, f"{sample.id}.yaml"), DIALECTS, config)
