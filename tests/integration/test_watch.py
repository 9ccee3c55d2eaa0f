import signal

from support import remember


def test_watch_redoes_what_each_edit_makes_stale(project):
    def write(said, expected):
        project.scenario("a", {"input": remember(f"The cache is {said}."), "expected_memory": [expected]})

    def next_round():
        lines = []
        for line in process.stdout:
            if line.startswith("Watching") and any("Report:" in each or "error:" in each for each in lines):
                return "".join(lines)
            lines.append(line)
        raise AssertionError("".join(lines))

    write("Valkey", "Valkey")
    with project.start("acceptance", "--manifest", project.catalog, "--watch") as process:
        try:
            assert "1 accepted" in next_round()
            write("Valkey", "cache")
            assert "evaluating sqlite/a: the expectations changed" in next_round()
            project.write("a.yaml", "schema: [")
            assert "not valid YAML" in next_round()
            write("Redis", "Redis")
            assert "executing  sqlite/a: the task changed" in next_round()
        finally:
            process.send_signal(signal.SIGINT)
    assert (process.returncode, project.verdict("a")) == (130, "accepted")
