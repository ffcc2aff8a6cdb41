"""The steps that every data set shares: read, filter, remove copies, and split."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Protocol, TypeVar

from outwright.data.dataset import SPLITS, Dataset, Unusable
from outwright.data.masking import mask
from outwright.data.sources import Record, read_records
from outwright.data.splits import SPLIT_NAMES, Fingerprint, assign_splits, check_shares
from outwright.data.teacher import Teacher
from outwright.errors import InputError
from outwright.models.loading import ModelChoice, server_url
from outwright.progress import progress_bar
from outwright.rows import Row, RowSource, column_name


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What every builder takes as keywords."""

    model: ModelChoice = None
    """The teacher. There is one only if this or a server is named."""
    base_url: str | None = None
    concurrency: int = 4
    seed: int = 0
    dev: float | None = None
    """The share of documents for the dev split; by default, the paper's."""
    test: float | None = None
    resplit: bool = False
    """Ignore the `split` column of the source."""
    group_by: str | None = None
    """A column, such as the book, whose documents stay in one split."""
    mask: bool = False
    text_column: str | None = None
    labelled_by: str | None = None
    """Who wrote the outlines that the source already has."""
    limit: int | None = None
    """Use only a seeded sample of this many documents."""


class HasText(Protocol):
    @property
    def text(self) -> str: ...


Content = TypeVar("Content", bound=HasText)


@dataclass
class Item(Generic[Content]):
    """A document that has passed the filters. It is dropped if it ends with a `failure`."""

    record: Record
    content: Content
    fingerprint: Fingerprint
    split: str | None
    changes: Counter[str]
    rows: list[Row] = field(default_factory=list)
    failure: Unusable | None = None


class Build:
    def __init__(self, source: RowSource, options: Options, dev: float, test: float) -> None:
        self.options = options
        self._shares = (
            dev if options.dev is None else options.dev,
            test if options.test is None else options.test,
        )
        check_shares(*self._shares)
        if options.limit is not None and options.limit < 1:
            raise InputError(f"The limit must be 1 or more, not {options.limit}.")
        self.records = read_records(source, options.text_column, list(filter(None, [options.group_by])))
        self._dataset = Dataset(read=len(self.records))
        self.has_teacher = options.model is not None or server_url(options.base_url) is not None

    @cached_property
    def teacher(self) -> Teacher:
        options = self.options
        return Teacher(options.model, options.base_url, options.concurrency, options.seed)

    def clean(self, text: str, changes: Counter[str] | None = None) -> str:
        return mask(text, changes) if self.options.mask else text

    def labeller(self, record: Record, default: str) -> str:
        return self.options.labelled_by or record.cell("labelled_by") or default

    def prepare(self, read: Callable[[Record, Counter[str]], Content]) -> list[Item[Content]]:
        """What `read` makes of each record that it doesn't find `Unusable`, with exact copies left out."""
        items: dict[bytes, Item[Content]] = {}
        records = self._sample()
        with progress_bar("Reading", len(records), "documents") as bar:
            for record in records:
                bar.update()
                changes: Counter[str] = Counter()
                try:
                    content = read(record, changes)
                    item = Item(
                        record, content, Fingerprint(content.text), self._given_split(record), changes
                    )
                except Unusable as fault:
                    self._dataset.drop(record.id, fault.reason, fault.detail)
                    continue
                if twin := items.get(item.fingerprint.exact):
                    # The copy that is held out stays, so that a published test set is whole.
                    item, copy = sorted((twin, item), key=lambda each: -SPLITS.index(each.split or "train"))
                    self._dataset.drop(copy.record.id, "a duplicate", f"same text as {item.record.id}")
                items[item.fingerprint.exact] = item
        return list(items.values())

    def finish(self, items: Sequence[Item[Content]]) -> Dataset:
        """Split the documents, and gather their rows."""
        dataset, options = self._dataset, self.options
        for item in items:
            if item.failure:
                dataset.drop(item.record.id, item.failure.reason, item.failure.detail)
        kept = [item for item in items if not item.failure]
        groups = [item.record.cell(column_name(options.group_by or "")) for item in kept]
        prints, given = [item.fingerprint for item in kept], [item.split for item in kept]
        for item, split in zip(
            kept, assign_splits(prints, groups, given, self._shares, options.seed), strict=True
        ):
            if item.split not in (None, split):
                dataset.drop(item.record.id, "a near copy, or one of its group, is held out", f"in {split}")
                continue
            dataset.changes.update(item.changes)
            dataset.changes["documents kept their own split (--resplit makes new ones)"] += bool(item.split)
            category = item.record.cell("category", "source")
            shared = {"document": item.record.id, "split": split} | (
                {"category": category} if category else {}
            )
            dataset.rows += [
                {"id": f"{item.record.id}#{number}" if len(item.rows) > 1 else item.record.id} | shared | row
                for number, row in enumerate(item.rows, 1)
            ]
        if not dataset.rows:
            raise InputError(f"No document gave any rows.\n{dataset.summary()}")
        return dataset

    def _sample(self) -> list[Record]:
        limit, seed = self.options.limit, self.options.seed
        if limit is None or limit >= len(self.records):
            return self.records
        ranks = [hashlib.sha256(f"{seed} {record.id}".encode()).digest() for record in self.records]
        chosen = sorted(range(len(ranks)), key=ranks.__getitem__)[:limit]
        self._dataset.read = limit
        return [self.records[index] for index in sorted(chosen)]

    def _given_split(self, record: Record) -> str | None:
        name = "" if self.options.resplit else record.cell("split").lower()
        if name and name not in SPLIT_NAMES:
            raise InputError(f"{record.id} has the split {name!r}. Use train, dev or test, or add --resplit.")
        return SPLIT_NAMES.get(name)
