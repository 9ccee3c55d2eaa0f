"""The whole graph by name, for doit's own commands: every workload's stages, the summary and Dream's fixtures."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path
from typing import Any

from harness.analysis.outcome import Outcome
from harness.catalog.selection import select
from harness.commands.acceptance import run_acceptance
from harness.commands.selection import Selection
from harness.config import DATABASES
from harness.dream.fixture import BUILT_IN_FIXTURES, load_fixtures
from harness.dream.targets import DREAM_DATABASES, RECORD_DREAM, DreamTarget
from harness.errors import InputError, suggest
from harness.evidence.files import REPORT, Stamp
from harness.graph.chain import Chain
from harness.graph.progress import Progress
from harness.graph.rules import Rule, Stage
from harness.graph.stages import STAGES
from harness.graph.summary import INDEX, PAGES, summary_is_fresh
from harness.graph.targets import DREAM, PAIRED, Target, checked
from harness.graph.update import Policy, update_targets


@dataclass(frozen=True)
class _SummedUp:
    """The targets that `acceptance` would run."""

    folder: Path
    targets: Sequence[Target]
    name = ""

    def why_outdated(self, _: Stamp) -> str | None:
        outcomes = [None if chain.to_run else chain.outcome() for chain in map(Chain, self.targets)]
        is_fresh = all(outcomes) and summary_is_fresh(self.folder, list(filter(None, outcomes)))
        return None if is_fresh else "its pages do not show these targets as they are now"


SUMMARY = Stage[_SummedUp](
    "summary",
    INDEX,
    sources=lambda summary: {target.folder / REPORT: () for target in summary.targets},
    objection=_SummedUp.why_outdated,
    by_products=[name for name in PAGES if name != INDEX],
)


def every_rule(selection: Selection, asked_for: Sequence[str] = ()) -> dict[str, Rule[Any]]:
    """The rules by name. Unless the selection says otherwise, they cover the whole catalog.

    The databases are the default one, those that have a folder in the output, and those that `asked_for` mentions.
    """
    output, workloads = selection.folder, selection.catalog
    mentioned = {part for name in asked_for for part in name.replace(":", "/").split("/")}
    in_use = [name for name in DATABASES if any((output / top / name).is_dir() for top in ("", PAIRED, DREAM))]
    databases = selection.databases or sorted({*selection.chosen_databases, *in_use, *mentioned & set(DATABASES)})
    if is_narrowed := selection.ids or selection.categories:
        workloads = select(workloads, selection.ids, selection.categories)
    rules: list[Rule[Any]] = []
    for paired in (False, True):
        targets = selection.targets_of(
            [each for each in workloads if each.is_paired == paired], databases, paired=paired
        )
        rules += [rule for target in targets for rule in Chain(target).rules.values()]
    with suppress(InputError):  # with no workload in the default category, there is no summary
        chosen = select([each for each in workloads if not each.is_paired], selection.ids, selection.categories)
        targets = selection.targets_of(chosen, selection.chosen_databases, paired=False)
        rules.append(Rule(SUMMARY, _SummedUp(output, targets)))
    for fixture in () if is_narrowed else load_fixtures(BUILT_IN_FIXTURES):
        for database in (name for name in databases if name in DREAM_DATABASES):
            rules.append(Rule(RECORD_DREAM, DreamTarget(fixture, database, selection.conditions, output / DREAM)))
    return {rule.name: rule for rule in rules}


def find_rules(rules: dict[str, Rule[Any]], asked_for: Sequence[str]) -> list[Rule[Any]]:
    """Takes tasks' names, stages' names, patterns with `*`, and the paths of artifacts."""
    by_path = {os.path.realpath(path): rule for rule in rules.values() for path in rule.products} if asked_for else {}
    found: list[Rule[Any]] = []
    for word in asked_for:
        matches = [rule for name, rule in rules.items() if fnmatch(name, word) or rule.stage.name == word]
        if not (matches := matches or [rule for rule in [by_path.get(os.path.realpath(word))] if rule]):
            stages = [rule.stage.name for rule in rules.values()]
            raise InputError(f"'{word}' is not a command, a task or a task's file. {suggest(word, [*rules, *stages])}")
        found += matches
    return list(dict.fromkeys(found))


def run_tasks(selection: Selection, asked_for: Sequence[str], policy: Policy, progress: Progress) -> list[Outcome]:
    """Brings the named tasks, and what they depend on, up to date. Returns the verdicts that they come to."""
    from harness.dream.running import run_fixtures

    rules = find_rules(every_rule(selection, asked_for), asked_for)
    summaries = [rule.target for rule in rules if rule.stage is SUMMARY]
    summed_up = {target.name for summary in summaries for target in summary.targets}
    # Of the stages named for one target, the last stands for all.
    last = {rule.target.name: rule for stage in STAGES for rule in rules if rule.stage is stage}
    goals = {name: rule.stage for name, rule in last.items()}
    targets = [last[name].target for name in sorted(last.keys() - summed_up)]
    outcomes: list[Outcome] = []
    for _, group in groupby(sorted(targets, key=lambda each: each.output), key=lambda each: each.output):
        with update_targets(checked(list(group)), policy, progress, goals=goals) as updated:
            outcomes += updated
    if fixtures := [rule.target for rule in rules if rule.stage is RECORD_DREAM]:
        outcomes += run_fixtures(fixtures, selection.folder / DREAM, progress, force=policy.force)
    return outcomes + (run_acceptance(selection, policy, progress).outcomes if summaries else [])
