"""`--powercontext-workloads`: each workload as a test."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pytest

from harness.analysis.outcome import Outcome
from harness.catalog.wording import quoted
from harness.catalog.workload import Workload
from harness.commands.acceptance import run_acceptance
from harness.commands.selection import Selection
from harness.config import Config
from harness.errors import HarnessError, describe
from harness.evidence.redaction import Redactor
from harness.execution.executors.executor import Executor, open_executor
from harness.graph.inputs import inputs_and_code

_PYTESTS_OWN_MARKS = {"filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"}


class WorkloadTests:
    """Collects a catalog, and runs its workloads on one executor. Under xdist each worker has one of these."""

    def __init__(self, config: pytest.Config) -> None:
        options, here, settings = config.option, config.invocation_params.dir, Config.from_environment()
        output = options.powercontext_output or config.rootpath / config.getini("cache_dir") / "d/powercontext"
        redactor = Redactor.from_environment(settings.given_variables)
        self._stack = ExitStack()
        config.add_cleanup(self._stack.close)
        self.selection = Selection(
            manifest=here / options.powercontext_workloads,
            output=here / output,
            databases=[options.powercontext_database or settings.default_database],
            powercontext=options.powercontext_build,
            scripted_model=options.powercontext_scripted_model,
            config=settings,
            redactor=redactor,
        )
        try:
            self.conditions = self.selection.conditions
            workloads = self.selection.catalog
        except HarnessError as error:
            raise pytest.UsageError(redactor.text(str(error))) from None
        self.uncollected = {workload.path.resolve(): workload for workload in workloads}
        for category in {category for workload in workloads for category in workload.categories}:
            config.addinivalue_line("markers", f"{category}: PowerContext workloads of this category")
        if not any((here / each.partition("::")[0]).resolve() in self.uncollected for each in config.args):
            config.args = [*config.args, *(str(workload.path) for workload in workloads)]

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A Harbor task's own tests are for its verifier."""
        is_in_catalog = collection_path.is_relative_to(self.selection.manifest)
        return True if is_in_catalog and (collection_path / "task.toml").is_file() else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "WorkloadFile | None":
        if file_path.resolve() not in self.uncollected:
            return None
        file = WorkloadFile.from_parent(parent, path=file_path)
        file.tests = self
        return file

    def run(self, workload: Workload) -> tuple[Outcome, Path]:
        """Brings one workload up to date, in an output folder of its own, so that no test waits for another."""
        output = self.selection.folder / workload.id
        build = self.conditions.build  # the executor's, even if a checkout has been edited since
        selection = replace(
            self.selection, powercontext=build, manifest=workload.path, ids=[workload.id], output=output
        )
        (outcome,) = run_acceptance(selection, executor=self._executor).outcomes
        return outcome, output

    @cached_property
    def _executor(self) -> Executor:
        hidden = [self.selection.manifest, self.selection.folder]
        for workload in self.selection.catalog:
            with suppress(HarnessError):  # its own test says that its task is missing
                hidden += filter(None, [workload.task_folder])
        return self._stack.enter_context(open_executor(self.conditions, lambda _: None, inputs_and_code, hidden=hidden))


class WorkloadFile(pytest.File):
    tests: WorkloadTests

    def collect(self) -> Iterator["WorkloadTest"]:
        if workload := self.tests.uncollected.pop(self.path.resolve(), None):  # a folder may name its file again
            test = WorkloadTest.from_parent(self, name=workload.id)
            test.tests, test.workload = self.tests, workload
            for category in sorted(set(workload.categories) - _PYTESTS_OWN_MARKS):
                test.add_marker(category)
            yield test


class WorkloadTest(pytest.Item):
    """A rejection fails. An `error` verdict says nothing of Memory, so it is an error of the set-up."""

    tests: WorkloadTests
    workload: Workload

    def setup(self) -> None:
        conditions = self.tests.conditions
        if self.workload.is_paired:
            raise _skip("It compares PowerContext on and off. Run it with `powercontext-e2e paired`.")
        needs_real_model = self.workload.needs_model and not conditions.scripted_agent
        if needs_real_model and (problem := conditions.host_settings(self.workload).model_problem(needs_key=True)):
            raise _skip(f"It needs a model. {problem}, or pass --powercontext-scripted-model.")
        try:
            self._outcome, self._output = self.tests.run(self.workload)
        except (HarnessError, OSError) as error:
            raise pytest.fail.Exception(conditions.redactor.text(describe(error)), pytrace=False) from None
        if self._outcome.verdict == "skipped":
            raise _skip(self._outcome.headline)
        if self._outcome.verdict == "error":
            pytest.fail("\n".join(self._explanation()), pytrace=False)

    def runtest(self) -> None:
        if self._outcome.verdict != "accepted":
            pytest.fail("\n".join(self._explanation()), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"workload {self.name}"

    def _explanation(self) -> Iterator[str]:
        from harness.graph.scoring import read_evaluation

        yield f"{self._outcome.verdict}: {self._outcome.headline}"
        if not self._outcome.report:
            return
        report = self._output / self._outcome.report
        evaluation = read_evaluation(report.parent)
        for fact in evaluation.facts if self._outcome.verdict == "rejected" else ():
            if fact.lost_at:
                stages = (f"{stage} {'yes' if was else 'NO'}" for stage, was in fact.stages.items() if was is not None)
                where = f"for '{fact.question}'" if fact.question else "in Memory"
                yield f"  {quoted(fact.fragment)} {where}: {', '.join(stages)}. {fact.explanation}"
        yield from (f"  {name}: {each.reason}" for name, each in evaluation.case.assertions.items() if not each.value)
        yield f"Report: {report}"


def _skip(reason: str) -> BaseException:
    return pytest.skip.Exception(reason, _use_item_location=True)
