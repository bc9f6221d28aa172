"""What a person reads, and the channels that need no servers."""

from types import SimpleNamespace

import pytest

from lstc.data.result import Result
from lstc.query import StoryDocument, matched, parse_query
from trevi.cli.subscription_tables import without_secrets
from trevi.connectors.outputs.channels import chat
from trevi.connectors.outputs.dispatcher.channels import Channels
from trevi.connectors.outputs.messages import Wording
from trevi.deploy.settings import Settings
from trevi.protocol.destinations import Destination
from trevi.protocol.subscriptions import SubscriptionInfo
from trevi.protocol.templates import check_template


def story(query="wheat", **fields):
    it = Result(**{"id": "1", "title": "Wheat falls"} | fields)
    return it.model_copy(update={"matched": matched(parse_query(query), StoryDocument(it))})


@pytest.mark.parametrize("template", [None, "{{ passage }}"])
@pytest.mark.parametrize(
    ("word", "markup"), [("everyone", "@everyone"), ("here", "!here"), ("lt", "&lt;")]
)
def test_matched_word_is_escaped_with_what_stands_beside_it(template, word, markup):
    wording = Wording("chat", template, None, chat.as_text)
    text = wording.item(story(word, body=f"Tell {markup} now")).text()
    assert markup not in text
    assert markup in text.replace("\u200b", "")


@pytest.mark.parametrize(("words", "is_cut"), [(0, False), (3, False), (100, True)])
def test_passage_shows_that_it_is_cut(words, is_cut):
    body = "Far away. " * 20 + "Wheat" + "".join(f" w{number}" for number in range(words)) + "\n"
    passage = Wording("mail", None, None).item(story(body=body)).passage
    assert [run.text for run in passage if run.is_matched] == ["Wheat"]
    assert (passage[-1].text == "…") == is_cut


def test_story_that_a_retag_brings_is_not_called_a_correction():
    assert Wording("mail", None, None).item(story(event="retag")).heading == "Wheat falls"


def test_story_on_which_a_template_fails_has_the_usual_wording():
    check_template(template := "{{ body | truncate(10, true, title) }}")
    assert Wording("mail", template, None).item(story()).text().startswith("Wheat falls")


def test_template_cannot_multiply_a_story():
    item = Wording("mail", "{{body}}" * 100, None).item(story(body="x" * 5_000))
    assert len(item.text()) == 10_000
    with pytest.raises(ValueError, match="too many"):
        check_template("{{body|title}}" * 500)


def test_output_folder_that_has_gone_is_made_again(tmp_path):
    turn = SimpleNamespace(destination=Destination(to_dir=str(tmp_path / "out")))
    Channels(Settings).send(turn, story(seq=1))
    assert len(list((tmp_path / "out").iterdir())) == 1


def test_list_hides_a_chat_token():
    it = SubscriptionInfo(name="chat", notify="slack://a/b/token", behind=0)
    assert without_secrets(it).notify == "slack://…"
