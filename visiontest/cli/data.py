"""The command that lists, checks and fetches datasets."""

from pathlib import Path
from typing import Annotated, Any

import typer

from visiontest.base.errors import InputError, MissingData, counted, unknown
from visiontest.base.run import configure, current_run


def datasets(
    names: Annotated[list[str] | None, typer.Argument(help="Datasets to look at; by default all.")] = None,
    data: Annotated[Path | None, typer.Option(help="The data folder (also VISIONTEST_DATA).")] = None,
    check: Annotated[bool, typer.Option("--check", help="Read every image and truth file.")] = False,
    fetch: Annotated[bool, typer.Option("--fetch", help="Download the named datasets where they are missing.")] = False,
) -> None:
    """List the named datasets and say which are present. Exits with 1 if one is damaged, or named and missing."""
    import visiontest
    from visiontest.datasets.locate import PUBLISHERS

    for name in names or ():
        if name not in PUBLISHERS:
            raise unknown("dataset", name, PUBLISHERS)
    if fetch and not names:
        raise InputError("--fetch needs names, as each set has its own terms: visiontest datasets mpeg7 --fetch")
    trouble = False
    with configure(data=data, download=fetch):
        typer.echo(f"Data folder: {current_run().settings.data_dir}")
        for name in names or PUBLISHERS:
            dataset = None
            try:
                dataset = getattr(visiontest.datasets, PUBLISHERS[name].reader or name)()
                state = f"present, {counted(len(dataset), 'item')}" + (_read_all(dataset) if check else "")
            except (InputError, MissingData) as error:
                if isinstance(error, InputError) or dataset is not None:
                    trouble, state = True, f"damaged: {error}"
                elif names:
                    trouble, state = True, f"missing: {error}"
                else:
                    source = PUBLISHERS[name]
                    state = f"missing; {'--fetch gets it' if source.sha256 else 'get it'} from {source.address}"
            typer.echo(f"{name:<17} {state}")
    raise typer.Exit(trouble)


def _read_all(dataset: Any) -> str:
    for item in dataset:
        item.loaded()
    return ", all readable"
