"""The worker's side of `irscope stats`: only the figures cross to the client, not the program."""

from collections.abc import Iterator

from msgspec.structs import replace

from irscope.costs.ledger import Ledger
from irscope.costs.stats import Stats
from irscope.graph.overview.hierarchy import hierarchy_of
from irscope.jobs.reading import read
from irscope.loading.load import source_of
from irscope.support.errors import UserError


def of_chunks(data: bytes, name: str, chunk: int | None, opt: str | None) -> Iterator[tuple[int, Stats]]:
    """Of that chunk, or else of each. Among several, one that cannot be read is only told of."""
    source = source_of(data, name, opt)
    numbers: list[int | None] = list(source.with_code) if chunk is None and source.count > 1 else []
    for number in numbers or [chunk]:
        try:
            loaded = read(source, name, number, opt)
        except UserError as error:
            if len(numbers) < 2:
                raise
            yield number or 1, Stats({}, [], [], notices=[f"nothing in it is counted: {error}"])
        else:
            stats = Ledger(loaded.program).stats(loaded.findings)
            repeats = hierarchy_of(loaded.program).repeats()
            yield number or 1, replace(stats, repeats=repeats, notices=[*loaded.notices, *stats.notices])
