"""What a campaign's runs say: the trend, each capability, and when and where things went wrong. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from statistics import median

from harness.analysis.statistics import Rate
from harness.analysis.tally import VERDICTS, Tally
from harness.campaign.plan import written_duration
from harness.campaign.store.campaign import Campaign
from harness.campaign.store.records import CampaignRun, ExploredSession

MAX_PERIODS = 48
_FEWEST_FOR_DRIFT = 6


@dataclass(frozen=True)
class RunGroup:
    """Some of a campaign's runs, such as those of one capability or one period."""

    runs: Sequence[CampaignRun]

    @cached_property
    def tally(self) -> Tally:
        return Tally(run.verdict or run.status for run in self.runs)

    @property
    def late(self) -> int:
        return sum(run.late_seconds is not None for run in self.runs)

    @property
    def recall(self) -> Rate:
        return Rate(int(sum(self.measured("facts_recalled"))), int(sum(self.measured("facts_asked"))))

    @property
    def lost_at(self) -> Counter[str]:
        """How many runs lost a fact at each stage."""
        return Counter(stage for run in self.runs if run.measures for stage in run.measures["lost_at"])

    def measured(self, name: str) -> list[float]:
        """One measure of each run. Runs in error are left out: they stopped early, so would look too fast."""
        finished = (run.measures for run in self.runs if run.measures and run.verdict != "error")
        return [measures[name] for measures in finished if measures[name] is not None]

    def median(self, name: str) -> float | None:
        return median(values) if (values := self.measured(name)) else None

    def drift(self, name: str) -> tuple[float, float] | None:
        """The medians of the first and the last third."""
        if len(values := self.measured(name)) < _FEWEST_FOR_DRIFT:
            return None
        third = len(values) // 3
        return median(values[:third]), median(values[-third:])


@dataclass(frozen=True)
class Episode:
    """Runs of one version of a workload that failed in a row, and in the same way."""

    failed: RunGroup
    before: CampaignRun | None
    after: CampaignRun | None

    @property
    def first(self) -> CampaignRun:
        return self.failed.runs[0]

    def covers(self, elapsed: float) -> bool:
        return self.first.planned <= elapsed and (self.after is None or elapsed < self.after.planned)

    def __str__(self) -> str:
        first, count = self.first, len(self.failed.runs)
        kind = "ended in an error" if first.verdict == "error" else "were rejected" if count > 1 else "was rejected"
        text = f"{', '.join(first.capabilities)} ({first.workload}) "
        text += "went on failing" if self.before and self.before.verdict != "accepted" else "began to fail"
        text += f" at {written_duration(first.planned)} ({first.started_at}): {count} run{'s' * (count > 1)} {kind}"
        if self.after is None:
            text += ", and no later run of this version passed."
        else:
            ending = "it passed again" if self.after.verdict == "accepted" else "it failed in another way"
            text += f", and {ending} at {written_duration(self.after.planned)}."
        if lost := self.failed.lost_at:
            text += f" Facts were lost at the stage: {listed_counts(lost)}."
        return f"{text} First cause: {first.headline}"


class Analysis:
    def __init__(self, campaign: Campaign, runs: Sequence[CampaignRun], sessions: Sequence[ExploredSession]) -> None:
        """Takes the runs in the order of their planned times."""
        self.campaign, self.runs, self.sessions = campaign, list(_with_one_spelling(runs)), sessions

    def capabilities(self) -> dict[str, RunGroup]:
        return _grouped(self.runs, lambda run: run.capabilities)

    def series(self) -> dict[tuple[str, str], RunGroup]:
        """The runs of each version of each workload."""
        return _grouped(self.runs, lambda run: [(run.workload, run.version)])

    def periods(self, runs: Sequence[CampaignRun] | None = None) -> dict[float, RunGroup]:
        """Groups the runs by planned time, or by equal parts of the window when there are many."""
        is_few = len({run.planned for run in self.runs}) <= MAX_PERIODS
        width = self.campaign.plan.window / MAX_PERIODS
        return _grouped(
            self.runs if runs is None else runs,
            lambda run: [run.planned if is_few else min(run.planned // width, MAX_PERIODS - 1) * width],
        )

    def episodes(self) -> list[Episode]:
        # A scheduler's own interruption says nothing about the target.
        judged = [run for run in self.runs if run.verdict in VERDICTS and not run.interrupted]
        lines = _grouped(judged, lambda run: [(run.workload, run.version, *run.capabilities)])
        episodes = [episode for line in lines.values() for episode in _episodes(line.runs)]
        return sorted(episodes, key=lambda episode: episode.first.planned)

    def findings(self) -> list[tuple[str, CampaignRun | None]]:
        """Sentences, each with the run that shows it best. What exploration found comes first, as it is rarer."""
        episodes = self.episodes()
        explored = [(text, None) for each in self.sessions if (text := self._session_finding(each, episodes))]
        return [*explored, *((str(episode), episode.first) for episode in episodes)]

    def _session_finding(self, session: ExploredSession, episodes: Sequence[Episode]) -> str | None:
        found = []
        if (experience := session.experience) and (experience.outcome != "achieved" or experience.problems):
            found.append(f"The user's goal was {experience.outcome.replace('_', ' ')}.")
            found += [f"Problem: {problem}" for problem in experience.problems]
        if errors := [turn.error for turn in session.turns if turn.error]:
            found.append(f"{len(errors)} of its turns failed: {errors[0]}")
        if session.review and not session.review.passed:
            found.append(f"The judge failed it: {session.review.reason}")
        if not found:
            return None
        text = f"Session {session.number} ({session.persona}, {session.goal}) at {written_duration(session.at)}"
        if failing := sorted(
            {name for each in episodes if each.covers(session.at) for name in each.first.capabilities}
        ):
            text += f", while planned runs of {', '.join(failing)} were failing"
        return f"{text}: {' '.join(found)}"


def listed_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common())


def _with_one_spelling(runs: Iterable[CampaignRun]) -> Iterator[CampaignRun]:
    """Capabilities that differ only in letter case are one, and are spelt as the first of them."""
    spellings: dict[str, str] = {}
    for run in runs:
        names = list(dict.fromkeys(spellings.setdefault(name.casefold(), name) for name in run.capabilities))
        yield run if names == run.capabilities else replace(run, capabilities=names)


def _episodes(runs: Sequence[CampaignRun]) -> Iterator[Episode]:
    spells = [list(alike) for _, alike in groupby(runs, lambda run: run.verdict)]
    for number, spell in enumerate(spells):
        if spell[0].verdict != "accepted":
            before = spells[number - 1][-1] if number else None
            yield Episode(RunGroup(spell), before, spells[number + 1][0] if number + 1 < len(spells) else None)


def _grouped[Key: Hashable](
    runs: Iterable[CampaignRun], keys: Callable[[CampaignRun], Iterable[Key]]
) -> dict[Key, RunGroup]:
    groups = defaultdict(list)
    for run in runs:
        for key in keys(run):
            groups[key].append(run)
    return {key: RunGroup(group) for key, group in groups.items()}
