"""Any table of times from a pull request or a spreadsheet: Markdown, tabs, CSV, or columns lined up with blanks."""

from parsers.records import Log, Options
from parsers.tables import finding, reading
from parsers.text import Text

TITLE = "a table"


def matches(text: Text) -> bool:
    return bool(finding.find(text)[0])


def parse(text: Text, options: Options) -> Log:
    return reading.read(*finding.find(text), options)
