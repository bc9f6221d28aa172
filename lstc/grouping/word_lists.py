"""English words that say nothing of an event. Other languages rely on length and frequency."""

_FUNCTION_WORDS = """
    a about after again against all also am an and any are as at be because been before being
    between both but by can could did do does down during each few for from had has have he her
    here him his how i if in into is it its just may me more most my no nor not now of off on once
    only or other our out over own s said same say says she should since so some such t than that
    the their them then there these they this those through to too under until up very was we were
    what when where which while who whom why will with would you your
"""
_BOILERPLATE_WORDS = """
    © ads advertisement advertising app article articles browser click com comment comments
    contact cookie cookies copyright download editing email facebook follow headlines here http
    https inbox instagram journalism login material newsletter newsletters our permission please
    privacy published read readers reading redistributed related reporting reproduced republished
    reserved rewritten rights sign site stories story subscribe subscriber subscribers subscription
    twitter unlimited updated updates visit website www you your
"""

FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
BOILERPLATE_WORDS = frozenset(_BOILERPLATE_WORDS.split())
"""Those of the lines that sites put around a story. One of them alone means nothing."""
REPORTING_WORDS = frozenset({"had", "he", "said", "says", "she", "told", "vs", "was", "were"})
"""Those of news, which boilerplate seldom has."""

SPELLINGS = {
    "bln": "billion",
    "bn": "billion",
    "corporation": "corp",
    "cts": "cents",
    "mln": "million",
    "versus": "vs",
}
"""House styles differ on these, so each is read as the other."""
SYMBOL_WORDS = frozenset(
    {"cent", "dlr", "dlrs", "dollar", "dollars", "euros", "pct", "per", "percent", "pounds", "stg"}
)
"""Another house writes a symbol for these. Symbols are not read, so these are not compared."""
