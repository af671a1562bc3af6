"""Progress bars on standard error. Where that is not a terminal they draw nothing."""

from rich.progress import (
    BarColumn,
    DownloadColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from towerwatch_cli.output import errors


def work_bar() -> Progress:
    return _bar(TaskProgressColumn(), TimeRemainingColumn(), _text("{task.fields[detail]}"))


def transfer_bar() -> Progress:
    return _bar(DownloadColumn(), TimeRemainingColumn())


def _bar(*columns: ProgressColumn) -> Progress:
    return Progress(
        _text("{task.description}"),
        BarColumn(bar_width=24),
        *columns,
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    )


def _text(template: str) -> TextColumn:
    return TextColumn(template, markup=False)
