"""Which files a write, a withdrawal or the pruning of a target's history may replace."""

import shutil

import pytest
from recorded import MANIFEST, REPLAYS

from harness.evidence import store
from harness.evidence.files import withdraw, write_json, write_page, write_unstamped
from harness.evidence.ownership import UsersFiles
from harness.evidence.reading import read_replay
from harness.evidence.redaction import Redactor


def append_a_note(path):
    with path.open("a") as file:
        file.write("My note.\n")


def test_an_earlier_copy_gives_way_and_another_file_does_not(tmp_path):
    write_unstamped(tmp_path, {"replay.json": b"one"})
    write_unstamped(tmp_path, {"replay.json": b"two"})
    (tmp_path / "replay.json").write_text("three")
    with pytest.raises(UsersFiles):
        write_unstamped(tmp_path, {"replay.json": b"four"})


def test_hidden_files_of_the_users_survive_a_withdrawal_and_a_write(tmp_path):
    write_page(page := tmp_path / "report.md", "Old.", {})
    mine = [tmp_path / ".report.md.withdrawn", tmp_path / ".report.md.partial"]
    for path in mine:
        path.write_text("Mine.")
    withdraw(page)
    assert not page.exists()
    write_page(page, "New.", {})
    assert [path.read_text() for path in mine] == ["Mine.", "Mine."]


def test_pruning_spares_what_the_user_added_or_edited(tmp_path):
    folder, runs = tmp_path / "target", [f"2027010{day}T1-abc" for day in range(1, 9)]
    for run in runs:
        (job := tmp_path / run).mkdir()
        (job / "log").write_text(run)
        store.store_job(folder, job)
        write_json(folder / f"history/{run}.complete.json", {"run_id": run}, {}, {"run_id": run})
    append_a_note(folder / f"history/{runs[0]}.complete.json")
    shutil.copy(folder / f"history/{runs[1]}.complete.json", folder / "history/0-good.complete.json")
    append_a_note(folder / "harbor-jobs" / runs[0] / "log")
    append_a_note(folder / "harbor-jobs" / runs[1] / "notes")
    shutil.copytree(folder / "harbor-jobs" / runs[2], folder / "harbor-jobs/0-good")
    store._prune(folder, runs[-1])
    assert sorted(path.name.partition(".")[0] for path in folder.glob("history/*")) == ["0-good", runs[0], *runs[-3:]]
    assert sorted(path.name for path in folder.glob("harbor-jobs/*")) == ["0-good", *runs[:2], *runs[-3:]]


def test_failed_attempts_never_push_the_complete_replay_out_of_the_history(tmp_path):
    replay = read_replay(REPLAYS / f"{MANIFEST}.json").replay
    for number, failure in enumerate([None, *["infrastructure"] * 4]):
        attempt = replay.model_copy(update={"run_id": str(number), "failure": failure})
        store.store_replay(tmp_path, attempt, {}, {}, Redactor())
    kept = sorted(path.name for path in tmp_path.glob("history/*"))
    assert kept == ["0.complete.json", "2.failed.json", "3.failed.json"]
