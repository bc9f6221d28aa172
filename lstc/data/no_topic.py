"""Say in words why a story has no topic."""

from lstc.data.result import Result

_CAUSES = {
    "no_known_words": "The model knows none of its words.",
    "unfamiliar": "It is unlike the stories that the model learnt from.",
    "below_threshold": "No topic reached its threshold.",
    "rule": "A rule took its topics away.",
    "editor": "An editor removed its topics.",
}


def why_no_topic(result: Result) -> str:
    """The cause and the nearest topics, as text. Results of the first release have neither."""
    if not result.no_topic:
        return result.reason or "No topic fits this story."
    cause = _CAUSES.get(result.no_topic.cause, "No topic fits this story.")
    nearest = ", ".join(f"{it.label or it.topic} {it.score:.2f}" for it in result.no_topic.nearest)
    heading = "It had" if result.no_topic.cause == "editor" else "Nearest"
    return f"{cause} {heading}: {nearest}." if nearest else cause
