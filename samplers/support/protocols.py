"""What we ask of a sampler beyond dimod's contract. Each part is optional.

Keywords are declared in dimod's ``parameters``. A search passes those of these that it finds there:
``num_reads``, ``num_sweeps``, ``beta_range``, ``seed``, ``time_limit``, ``num_threads``, ``chain_strength``,
``return_embedding``, ``initial_states``, ``keep_best``, and ``first_read``, which numbers the reads of a
call that is shared out.
"""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    import dimod

#: The most calls that a search sends to a service that charges for them, unless the user says otherwise.
PAID_CALLS = 10


@runtime_checkable
class Embeds(Protocol):
    def prepare(self, variables: int, cover: Callable[[], "dimod.BinaryQuadraticModel"]) -> None:
        """Embed once, for all calls. ``cover`` builds a BQM with every coupling that they may have."""


@runtime_checkable
class HasRoom(Protocol):
    def sure_to_fit(self) -> int:
        """Return how many variables can be embedded however they are coupled, or 0 if that is unknown."""


@runtime_checkable
class TakesFactored(Protocol):
    def takes_factored(self, options: Mapping[str, object]) -> bool:
        """Say whether ``sample`` takes a `samplers.models.factored.Factored` in place of a BQM."""


@runtime_checkable
class Metered(Protocol):
    @property
    def most_calls(self) -> int:
        """The paid calls that are left."""


@runtime_checkable
class Suggests(Protocol):
    #: Keywords that suit this sampler better than a formulation's defaults.
    suggested: Mapping[str, int]


@runtime_checkable
class Closes(Protocol):
    def close(self) -> None:
        """End a connection."""


def keywords_of(sampler: "dimod.Sampler") -> Collection[str]:
    return getattr(sampler, "parameters", None) or ()


def is_paid(sampler: "dimod.Sampler") -> bool:
    """Say whether a sampler, or one that it wraps, is metered or is a solver of D-Wave's."""
    properties = getattr(sampler, "properties", None) or {}
    return (
        isinstance(sampler, Metered)
        or "qpu_properties" in properties
        or properties.get("category") in ("qpu", "hybrid")
        or any(map(is_paid, getattr(sampler, "children", ())))
    )
