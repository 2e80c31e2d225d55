"""What the words of a name hint at. A hint is weighed with the values, or is a ground for asking."""

import re
from functools import lru_cache


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(words.split())})s?")


CLIENT = _any_of("cliente? customer cust consumer demand tract house household patient kunden? klant")
SITE = _any_of("site facilit(y|ie) d[eé]p[oô]t warehouse candidate hub plant dc lager standorte? entrep[oô]t")
#: These serve customers in one table, and are served by depots in the next.
OUTLET = _any_of("store shop branch(e?) cent(er|re) school hospital clinic station supplier factory")
ORIGIN = _any_of("from origin orig source src start input tail von i u")
DESTINATION = _any_of("to destination dest dst target end head nach j v")
DISTANCE = _any_of(
    "distan(ce|z|cia) dist entfernung km kilomet(er|re) met(er|re) mile cost time traveltime min minute "
    "hour second duration length"
)
AMOUNT = _any_of(
    "demand weight population pop household people order volume quantity qty sale revenue visit trip flow "
    "capacity supply rent cost price count rank"
)
TOTAL = _any_of("(sub|grand)?totale? sum summe somme totaal gesamt(ergebnis)? average mean avg")
EXTREME = _any_of("min(imum)? max(imum)? median nearest closest best")
NAME = _any_of("name label city town place location")
ID = _any_of("(object|geo|[fou])?id no nr number code key index unnamed zip node")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Split a name at spaces, punctuation, digits and capitals: ``OriginID_2`` has origin and id."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def mentions(name: str, *vocabularies: re.Pattern[str]) -> bool:
    return any(vocabulary.fullmatch(word) for word in words(name) for vocabulary in vocabularies)


def plain(name: str) -> str:
    """Reduce a name to what identifies it: no letter case, spacing or unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", name.casefold())


def site_likeness(heading: str, ids: list[str]) -> int:
    """Score one side of a table of distances, from -2 for plainly clients to 2 for plainly sites."""
    ids = ids[:20]
    for score, vocabulary, initials in ((2, SITE, ""), (-2, CLIENT, ""), (1, OUTLET, "SWF"), (-1, None, "C")):
        named = vocabulary and (
            mentions(heading, vocabulary) or all(mentions(id_, vocabulary) for id_ in ids)
        )
        if named or (initials and all(re.fullmatch(rf"[{initials}][-_ ]?\d+", id_.upper()) for id_ in ids)):
            return score
    return 0
