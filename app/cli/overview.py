"""`srarena --help`, in the look of Typer's help. Typer's own takes twice as long: it loads Markdown first."""

from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from app.cli.commands import COMMANDS


def print_overview(usage: str, about: str) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(Padding(Text(usage, "bold"), 1), Padding(about, (0, 1, 1, 1)))
    console.print(_panel("Options", {"--help": "Show this message and exit."}))
    console.print(_panel("Commands", {name: command.summary for name, command in COMMANDS.items()}))


def _panel(title: str, rows: dict[str, str]) -> Panel:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold cyan", no_wrap=True)
    for row in rows.items():
        table.add_row(*row)
    return Panel(table, title=Text(title), title_align="left", border_style="dim")
