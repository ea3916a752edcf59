"""Lets posts be tagged before their batch is processed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType

from fortnight.processors.text.analyser import TextAnalyser
from fortnight.schemas.analysis import Analysis
from fortnight.schemas.events import Event

# By all that an analysis depends on: the text, its stated language, and whether it is a reply.
Analyses = dict[tuple[str, str | None, bool], Analysis]


class ReadAheadAnalyser(TextAnalyser):
    _known: Mapping[tuple[str, str | None, bool], Analysis] = MappingProxyType({})

    def read_ahead(self, events: Sequence[Event]) -> Analyses:
        return self._analyses_of([(e.text, e.lang, e.is_reply) for e in events if e.text])

    @contextmanager
    def knowing(self, analyses: Analyses) -> Iterator[None]:
        """Within the block, `analyse` does not read these posts again."""
        self._known = analyses
        try:
            yield
        finally:
            self._known = {}

    def analyse(
        self,
        texts: Sequence[str],
        languages: Sequence[str | None] | None = None,
        quoting: Sequence[bool] | None = None,
    ) -> list[Analysis]:
        if not ((known := self._known) and languages and quoting):
            return super().analyse(texts, languages, quoting)
        posts = list(zip(texts, languages, quoting, strict=True))
        found = self._analyses_of([post for post in posts if post not in known])
        return [known.get(post) or found[post] for post in posts]

    def _analyses_of(self, posts: Sequence[tuple[str, str | None, bool]]) -> Analyses:
        analyses = super().analyse(*zip(*posts, strict=True)) if posts else []
        return dict(zip(posts, analyses, strict=True))
