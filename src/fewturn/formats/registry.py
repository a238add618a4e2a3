"""Every format, by the name that `convert --to` takes."""

from functools import cache

from fewturn import plugins
from fewturn.formats import delimited, native, rasa, squad, workbook
from fewturn.formats.contract import GROUP, Format
from fewturn.formats.layouts import convlab, multiwoz, sgd, trade


@cache
def formats() -> dict[str, Format]:
    """In the order in which they are tried on a file: plug-ins first, as the built-in ones take any JSON or text."""
    added = {name: plugins.load(GROUP, name, "format")() for name in plugins.names(GROUP)}
    return added | {
        "convlab": convlab.ConvLabLayout(),
        "multiwoz": multiwoz.MultiWOZLayout(),
        "sgd": sgd.SGDLayout(),
        "trade": trade.TRADELayout(),
        "rasa": rasa.Rasa(),
        "squad": squad.SQuAD(),
        "jsonl": native.JSONLines(),
        "json": native.JSONArray(),
        "parquet": native.Parquet(),
        "xlsx": workbook.Workbook(),
        "csv": delimited.CSV(),
        "tsv": delimited.TSV(),
    }
