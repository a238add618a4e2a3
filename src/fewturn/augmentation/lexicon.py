"""Word lists: names and places from Faker, and model-written lists of small English words."""

from functools import cache
from importlib import import_module
from typing import Any

from faker.providers import geo
from faker.providers.address import en_US as address
from faker.providers.lorem import en_US as lorem

_FUNCTION_WORDS = """a an the my our your his her their its this that these those i me we us you he she it they them
    and or but so if then than as at by for from in into of off on onto out over to up with without about around after
    before till until is are was were be been am do does did have has had will would can could should not no yes ok okay
    please thanks thank too also just only instead now there here what which who when where how some any all very
    works suits sounds looks actually tho though pls maybe sharp"""
_PLACE_WORDS = """airport arms bar baths bistro bridge building cafe café center centre church cinema clinic club
    college gallery garden gardens grill guesthouse gym hall hospital hotel house inn kitchen library lodge mall market
    museum park plaza point pool pub restaurant school station stadium suite theater theatre tower university wharf
    yard"""
_STREET_WORDS = """ave avenue blvd boulevard close court crescent drive gardens grove highway hill lane parade place rd
    road row square st street terrace walk way"""
_COMPANY_WORDS = "& and associates bank bros co corp gmbh group inc insurance limited llc llp ltd partners plc sons"
_QUALITIES = """amber autumn black blue bright broad copper crimson crystal emerald fair grand granite green grey happy
    hidden high honey iron ivory jade jolly lazy lone lower lucky marble merry misty noble oak olive pearl purple quiet
    red rustic scarlet silver stone summer sunny twin upper urban velvet white wild willow winter yellow"""
_THINGS = """anchor apple badger barn bay beacon bell birch brook cedar cellar cliff clover compass corner cottage crane
    creek crown dolphin dragon falcon fern field forge fox gate glen grove harbour haven heron hill horse island kettle
    lake lantern lark lily lion manor maple meadow mill moon orchard otter owl palm pine plaza pond quay raven ridge
    robin rose sail spring stag summit swan thistle tiger tower tulip valley view wharf wheel wren"""

FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
PLACE_WORDS, STREET_WORDS = frozenset(_PLACE_WORDS.split()), frozenset(_STREET_WORDS.split())
COMPANY_WORDS = frozenset(_COMPANY_WORDS.split())
QUALITIES, THINGS = _QUALITIES.split(), _THINGS.split()
TITLES = dict.fromkeys(("mr", "sir", "lord"), "male") | dict.fromkeys(("mrs", "ms", "miss", "lady"), "female")
TITLES |= dict.fromkeys(("dr", "doctor", "prof", "professor", "mx", "rev"), "")
"""Each with the gender that it shows."""

_LOCALES = ("en_US", "en_GB", "en_IE", "en_IN", "en_KE", "en_NZ", "es_MX", "fr_FR", "it_IT", "pt_BR", "sv_SE", "yo_NG")


@cache
def common_words() -> frozenset[str]:
    listed = (word.lower() for words in lorem.Provider.parts_of_speech.values() for word in words)
    return FUNCTION_WORDS.union(map(str.lower, lorem.Provider.word_list), listed, ("may", "june", "april", "august"))


@cache
def _people(kind: str) -> tuple[str, ...]:
    providers: list[Any] = [import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES]
    names = (name for provider in providers for name in getattr(provider, kind))
    return tuple(sorted({name for name in names if name.isalpha() and name.istitle() and len(name) > 2}))


@cache
def known_names(kind: str) -> frozenset[str]:
    """The `male`, `female` or `last` names, in lower case."""
    return frozenset(map(str.lower, _people("last_names" if kind == "last" else f"first_names_{kind}")))


@cache
def names(kind: str) -> tuple[str, ...]:
    """The `male`, `female` or `last` names that are no common word."""
    listed = _people("last_names" if kind == "last" else f"first_names_{kind}")
    words = common_words() | PLACE_WORDS | STREET_WORDS
    return tuple(name for name in listed if name.lower() not in words)


def gender_of(word: str) -> str:
    """`male` or `female` if a title or a first name in lower case shows it."""
    fitting = [gender for gender in ("male", "female") if word in known_names(gender)]
    return TITLES.get(word, fitting[0] if len(fitting) == 1 else "")


@cache
def cities() -> tuple[str, ...]:
    places = (place[2] for place in geo.Provider.land_coords if place[3] in ("AU", "CA", "GB", "IE", "NZ", "US", "ZA"))
    return tuple(name for name in places if name.replace(" ", "").isalpha() and name.count(" ") < 2)


@cache
def countries() -> tuple[str, ...]:
    """Those of one word, which take no article."""
    listed = address.Provider.countries
    return tuple(name for name in listed if name.isalpha() and name.isascii() and not name.endswith("s"))
