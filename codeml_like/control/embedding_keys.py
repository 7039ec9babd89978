"""The keys of `analysis = embedding`."""

import re

from ..analyses.embedding.options import PARTS, STATES, THRESHOLD, EmbeddingOptions
from ..data.names import QUOTED, unquoted
from .syntax import Settings


def embedding_options(settings: Settings) -> EmbeddingOptions:
    return EmbeddingOptions(
        states=settings.choice("states", STATES[0], STATES),
        threshold=settings.number("threshold", THRESHOLD, -100, 0),
        parts=_parts(settings) if "embedding" in settings else (),
        taxa=_taxa(settings) if "taxa" in settings else (),
    )


def _parts(settings: Settings) -> tuple[str, ...]:
    words = set(settings.text("embedding").lower().replace(",", " ").split())
    if not words or not words <= set(PARTS):
        raise settings.error("embedding", "write triads, tetrads or both words.")
    return tuple(part for part in PARTS if part in words)


def _taxa(settings: Settings) -> tuple[str, ...]:
    names = tuple(map(unquoted, re.findall(rf"{QUOTED}|[^\s,]+", settings.text("taxa"))))
    if len(names) < 3:
        raise settings.error("taxa", "name at least three sequences.")
    return names
