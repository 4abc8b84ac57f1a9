"""From a source to `Weights` or `Draws`."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

from essreport.digest import sha256_of
from essreport.inputs.draw_sets import array_draws, stored_draws
from essreport.inputs.filing import Filed
from essreport.inputs.roles import assign_roles, check_kind
from essreport.inputs.scratch import Scratch
from essreport.inputs.source import DrawArrays, Source
from essreport.inputs.weight_sets import stored_weights
from essreport.study import InputDigest
from essreport.weights import Draws, Weights


@contextmanager
def load_weights(source: Source) -> Iterator[Weights | Draws]:
    """The rows stay available, in memory or in a scratch file, until the block ends."""
    options, data = check_kind(source.options), source.data
    in_memory = isinstance(data, DrawArrays) or data.in_memory
    with closing(Scratch(spill=not in_memory)) as scratch, ThreadPoolExecutor(1) as hasher:
        digests = [(file.name, hasher.submit(sha256_of, file.path)) for file in source.files]
        loaded: Weights | Draws
        if isinstance(data, DrawArrays):
            loaded = array_draws(data, options)
        else:
            filed = Filed(*assign_roles(data, options), scratch)
            importance = options.kind == "importance"
            loaded = stored_draws(filed) if importance else stored_weights(filed, source.description)
        inputs = tuple(InputDigest(name, digest.result()) for name, digest in digests)
        yield replace(loaded, study=replace(loaded.study, inputs=inputs, description=source.description))
