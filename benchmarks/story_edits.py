"""Seeded changes to real stories: those that leave a copy, and those that make it other news."""

import random
import re
from collections.abc import Callable, Sequence

from lstc.data.story import Story

Edit = Callable[[Story, random.Random, Sequence[Story]], Story | None]
"""It may borrow from other stories, and gives None if it does not apply."""

_SITES = ("Valley Courier", "Harbour Post", "Evening Ledger", "Northern Dispatch")
_HEADERS = (
    "Home | World | Business | Sport | Weather",
    "Published {day} March 2031, 09:{day} by {site} staff.",
    "Advertisement. Story continues below.",
    "From the wires of the {site}, serving the region since 19{day}.",
)
_FOOTERS = (
    "Copyright 2031 {site}. All rights reserved. This material may not be published, broadcast, "
    "rewritten or redistributed.",
    "Sign up for our morning newsletter to get the top stories in your inbox. Follow the {site} "
    "on Facebook and Twitter.",
    "The {site} is not responsible for the content of outside agencies, and has not checked it.",
    "Got a tip for the {site}? Call the newsroom on 555 01{day}, or write to the editor.",
)
_OTHER_HEADERS = (
    "Home > Business > Markets",
    "By a Courier Staff Writer",
    "Posted 9:41 a.m. Tuesday | 3 min read",
    "Skip to main content",
    "THE VALLEY COURIER - Serving the county since 1921",
    "Listen to this article",
)
_OTHER_FOOTERS = (
    "The Valley Courier is owned by Harbor Media Group and is a member of the Press Council.",
    "Support local news: become a member for just $5 a month.",
    "Most popular: Ten gardens to see this spring; Council approves new bypass; Weekend weather",
    "Nothing on this page is investment advice. Past performance is no guide to future returns.",
    "Join the conversation below and tell us what you think.",
    "Get the morning briefing delivered every weekday.",
    "Terms of use | Privacy policy | About us | Careers",
)
_FOREIGN_HEADERS = ("Startseite > Wirtschaft", "Accueil > Économie", "Von unserer Redaktion")
_FOREIGN_FOOTERS = (
    "Alle Rechte vorbehalten. Nachdruck nur mit Genehmigung des Verlags.",
    "Abonnez-vous pour lire tous nos articles en illimité.",
    "Suscríbete a nuestro boletín y recibe las noticias cada mañana.",
    "Todos os direitos reservados. É proibida a reprodução sem autorização.",
)
_HOUSE_STYLE = {
    r"([\d.,]*\d(?:\s+(?:mln|billion))?)\s+dlrs": r"$\1",
    r"\bmln\b": "million",
    r"\s+pct\b": "%",
    r"\bpercent\b": "per cent",
    r"\bcts\b": "cents",
    r"\bvs\b": "versus",
    r"\bU\.S\.": "US",
    r"\bCorp\b": "Corporation",
    r"\s*<[^>]*>|\s+(?:Reuter|REUTER)\s*$": "",
}


def _sentences(story: Story) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", story.body.strip())


def _with_body(story: Story, parts: Sequence[str]) -> Story:
    return story.model_copy(update={"body": " ".join(parts)})


def retitle(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    words = rng.choice(_sentences(story)).split()[:9]
    titles = [" ".join(words).title(), rng.choice(others).title, f"UPDATE 1-{story.title}"]
    return story.model_copy(update={"title": rng.choice(titles)})


def cut_end(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    words = story.body.split()
    return _with_body(story, words[: round(len(words) * rng.uniform(0.6, 0.9))])


def cut_40(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    words = story.body.split()
    return _with_body(story, words[: round(len(words) * 0.6)])


def cut_start(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    words = story.body.split()
    return _with_body(story, words[round(len(words) * rng.uniform(0.1, 0.4)) :])


def cut_within(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    sentences, left = _sentences(story), 0.4 * len(story.body)
    for sentence in rng.sample(sentences, len(sentences)):
        if len(sentence) <= left:
            left -= len(sentence)
            sentences.remove(sentence)
    return _with_body(story, sentences)


def reorder(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    sentences = _sentences(story)
    return _with_body(story, rng.sample(sentences, len(sentences)))


def edit_lightly(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    """One word in twenty is dropped, replaced, misprinted or followed by another. No figure is."""
    words = story.body.split()
    spare = [word for word in rng.choice(others).body.split() if word.isalpha()] or ["also"]
    for at in rng.sample(range(len(words)), len(words) // 20):
        if not re.search(r"\d", word := words[at]):
            other, misprint = rng.choice(spare), word[0] + word[2:3] + word[1:2] + word[3:]
            words[at] = rng.choice(["", other, misprint, f"{word} {other}"])
    return _with_body(story, words)


def wrap(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    fields = {"site": rng.choice(_SITES), "day": rng.randrange(10, 29)}
    header, footer = (rng.choice(it).format(**fields) for it in (_HEADERS, _FOOTERS))
    return story.model_copy(update={"body": f"{header}\n{story.body}\n{footer}"})


def _wrapper(headers: Sequence[str], footers: Sequence[str], joint: str) -> Edit:
    def wrap_in_several(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
        above, below = (
            rng.sample(headers, rng.randint(0, 2)),
            rng.sample(footers, rng.randint(1, 3)),
        )
        return _with_body(story, [joint.join([*above, story.body, *below])])

    return wrap_in_several


def restyle(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    body = story.body
    for pattern, replacement in _HOUSE_STYLE.items():
        body = re.sub(pattern, replacement, body)
    return _with_body(story, [body])


def combine(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    for edit in (retitle, rng.choice([cut_end, cut_within]), reorder, edit_lightly, wrap):
        story = edit(story, rng, others)
    return story


def _extended(story: Story, rng: random.Random, others: Sequence[Story], share: float) -> Story:
    words = story.body.split()
    more = [word for other in rng.sample(others, 20) for word in other.body.split()]
    return _with_body(story, words + more[: round(len(words) * share)])


def add_half(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    return _extended(story, rng, others, 0.5)


def replace_half(story: Story, rng: random.Random, others: Sequence[Story]) -> Story:
    words = story.body.split()
    return _extended(_with_body(story, words[: len(words) // 2]), rng, others, 1)


def change_figure(story: Story, rng: random.Random, others: Sequence[Story]) -> Story | None:
    if not (figures := list(re.finditer(r"\b\d+", story.body))):
        return None
    figure = rng.choice(figures)
    changed = str(int(figure[0]) + rng.randrange(1, 9))
    return _with_body(story, [story.body[: figure.start()] + changed + story.body[figure.end() :]])


def change_company(story: Story, rng: random.Random, others: Sequence[Story]) -> Story | None:
    if not (company := re.match(r"<?(\w+)[\w ]{0,30} (Inc|Corp|Co|Ltd)\b", story.body)):
        return None
    name, other = re.compile(rf"\b{company[1]}\b", re.I), rng.choice(["Zorvex", "Quillon"])
    if not name.search(story.title):
        return None
    return story.model_copy(
        update={"title": name.sub(other.upper(), story.title), "body": name.sub(other, story.body)}
    )


COPIES: dict[str, Edit] = {
    "retitled": retitle,
    "end cut by 10-40%": cut_end,
    "end cut by 40%": cut_40,
    "start cut by 10-40%": cut_start,
    "sentences cut, up to 40%": cut_within,
    "reordered": reorder,
    "5% of words edited": edit_lightly,
    "another house style": restyle,
    "boilerplate": wrap,
    "up to five lines of it": _wrapper(_OTHER_HEADERS, _OTHER_FOOTERS, "\n"),
    "those, with no line breaks": _wrapper(_OTHER_HEADERS, _OTHER_FOOTERS, " "),
    "those, in other languages": _wrapper(_FOREIGN_HEADERS, _FOREIGN_FOOTERS, "\n"),
    "all together": combine,
}
OTHER_NEWS: dict[str, Edit] = {
    "half as much again added": add_half,
    "second half replaced": replace_half,
    "one figure changed": change_figure,
    "another company": change_company,
}
