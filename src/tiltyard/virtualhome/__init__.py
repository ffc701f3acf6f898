"""VirtualHome's programs: scoring plans, building datasets, and a client in place of Unity's."""

from typing import TYPE_CHECKING

from tiltyard.core._imports import export_lazily

if TYPE_CHECKING:
    from tiltyard.virtualhome._client.communication import UnityCommunication as UnityCommunication

export_lazily(globals())
