import json
import os
import pty
import subprocess
import sys

import pytest
import typer

from lstc.formats.layout import Layout
from tests.support import GRAIN, lines, mistake, records, trevi
from trevi.cli import app


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "trevi", *arguments]
    subprocess.run(command, stdout=theirs, check=True, env=os.environ | {"COLUMNS": "120"})
    shown = os.read(ours, 100_000).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_help_and_the_client_load_no_heavy_library():
    heavy = {"spacy", "sklearn", "numpy", "lxml", "openpyxl", "ftfy"}
    script = f"import sys, trevi, trevi.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert "subscribe" in trevi("--help").stdout


def test_read_passes_good_stories_and_says_that_some_were_not():
    done = trevi(
        "read", "-", input='{"id": 1, "title": "A"}\nnonsense\n{"title": "B"}', check=False
    )
    assert [story["title"] for story in records(done.stdout)] == ["A", "B"]
    assert done.stderr.startswith("standard input:2: not JSON")
    assert done.returncode == 1


def test_wrong_kind_of_file_does_not_flood_the_screen():
    done = trevi("read", "--input-format", "json", "-", input="nonsense\n" * 5_000, check=False)
    assert done.stderr.splitlines()[10:] == ["The next 4,990 were refused too."]


def test_read_gives_each_line_of_a_pipe_as_it_arrives():
    command = [sys.executable, "-m", "trevi", "read", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for title in ("A", "B"):
            os.write(process.stdin.fileno(), lines([{"title": title}]).encode())
            assert json.loads(process.stdout.readline())["title"] == title


def test_read_counts_what_is_not_a_story_and_succeeds():
    done = trevi("read", "-", input=lines([{"event": "gap"}, {"title": "A"}, {"event": "gap"}]))
    assert done.stderr == "Skipped 2 items that are not stories (gap: 2).\n"


def test_options_say_how_to_read_a_table():
    options = "--column", "text=Copy", "--column", "topics=Desk", "--label-separator", ","
    (story,) = records(trevi("read", "-", *options, input='Copy,Desk\nB,"x, y"\n').stdout)
    assert (story["body"], story["source_topics"]) == ("B", ["x", "y"])


@pytest.mark.parametrize(
    "command", ["read", "feed", "classify", "train", "evaluate", "parse", "lexicon suggest"]
)
def test_every_command_that_reads_takes_every_setting_of_a_layout(command):
    found = typer.main.get_command(app)
    for word in command.split():
        found = found.commands[word]
    assert {it.name for it in found.params} >= Layout.model_fields.keys() - {"columns"} | {"column"}


def test_training_stops_at_ambiguous_labels(tmp_path):
    (table := tmp_path / "t.csv").write_text('text,tags\nA,x\nB,"x, y"\nC,"y, z"\n')
    assert "t.csv:3: 'x, y' may be" in mistake("train", table, "-o", tmp_path / "m.model")


@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space"), (">&-", "closed")])
def test_output_that_cannot_be_written_gives_one_line(corpus, redirection, cause):
    command = ["sh", "-c", f'"$0" -m trevi read "$1" {redirection}', sys.executable, corpus]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


def test_train_evaluate_and_classify(corpus, tmp_path):
    model = tmp_path / "m.model"
    paper = ["--method", "lstc", "--weighting", "rocchio", "--inference", "rds"]
    assert "3 topics from 45 stories" in trevi("train", corpus, "-o", model, *paper).stderr

    figures = json.loads(trevi("evaluate", model, corpus, "--json").stdout)
    keys = ["micro_f1", "macro_f1", "micro_precision", "micro_recall", "breakeven"]
    assert all(figures[key] > 0.9 for key in keys)
    assert {topic["topic"] for topic in figures["topics"]} == {"grain", "crude", "earn"}
    assert "Breakeven" in on_a_terminal("evaluate", model, corpus)

    (result,) = records(trevi("classify", "--model", model, "-", input=lines([GRAIN])).stdout)
    assert (result["seq"], result["event"], result["topics"][0]["topic"]) == (1, "story", "grain")
    assert ("ship", "wheat") in [(it["verb"], it["object"]) for it in result["relations"]]


def test_report_compares_two_models_and_keeps_text_as_text(corpus, model_file, tmp_path):
    other, wire, report = tmp_path / "other.model", tmp_path / "wire.jsonl", tmp_path / "r.html"
    trevi("train", corpus, "-o", other, "--without-pos", "--with-names", "--selection", "ig")
    wire.write_text(lines([GRAIN | {"title": "<script>wheat", "topics": ["crude"]}]))
    done = trevi("evaluate", model_file, corpus, wire, "--against", other, "--report", report)
    assert json.loads(done.stdout)["comparison"]["micro_f1"]["p_value"] > 0.05
    page = report.read_text()
    assert page.count("<polyline") == 2 * 4  # Both models, overall and on three topics.
    assert "&lt;script&gt;wheat" in page
    assert "<script" not in page


def test_terminal_gets_a_table_in_which_text_stays_text(model_file, tmp_path):
    (wire := tmp_path / "wire.jsonl").write_text(lines([GRAIN | {"title": "[/b] \x1b[2J wheat"}]))
    shown = on_a_terminal("classify", "--model", model_file, wire)
    assert "Headline" in shown
    assert "[/b]" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("read absent.jsonl", "absent.jsonl: No such file"),
        ("read {corpus} --column colour=x", "FIELD=NAME"),
        ("read {corpus} --encoding klingon", "utf-8 or cp1252"),
        ("classify --model absent.model {corpus}", "trevi train"),
        ("evaluate {corpus} {corpus}", "not a TREVI model"),
        ("train {corpus} -o {corpus}", "overwrite the input"),
        ("train {corpus} -o absent/m.model", "a folder that exists"),
        ("train {corpus} -o m.model --pipeline absent/folder", "no spaCy pipeline"),
        ("train {corpus} -o m.model --method magic", "trevi train --help"),
        ("train {corpus} -o m.model --max-features 5", "--selection"),
        ("train {corpus} -o m.model --taxonomy absent.csv", "absent.csv"),
        ("lexicon list", "trevi up"),
        ("reproduce lstc --reuters {corpus} --ohsumed {corpus}", "no tar archive"),
        ("up --model absent.model", "trevi train"),
        ("feed {corpus}", "trevi up"),
        ("subscribe", "trevi up"),
        ("status", "trevi up"),
        ("status --home ~nobody-at-all/home", "trevi up"),
        ("scale identifier=2", "trevi up"),
        ("scale parser=2", "parser-worker=N"),
        ("logs", "trevi up"),
    ],
)
def test_mistake_gives_one_line(arguments, cause, corpus, tmp_path):
    assert cause in mistake(*arguments.format(corpus=corpus).split(), cwd=tmp_path)
