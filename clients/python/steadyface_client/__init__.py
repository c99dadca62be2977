"""A client for the Steadyface face-tracking service.

`calls` and `retries` hold the logic and do no I/O. `blocking` and `asynchronous` only carry it out.
"""

from steadyface_client.asynchronous import AsyncClient, AsyncSession
from steadyface_client.blocking import Client, Session
from steadyface_client.errors import (
    AccessError,
    RequestError,
    SessionExpiredError,
    SteadyfaceError,
    UnavailableError,
)
from steadyface_client.results import (
    Box,
    Face,
    Gaze,
    Openness,
    Options,
    Pose,
    Position,
    Result,
    SessionInfo,
    SourceInfo,
    StillOptions,
)

__all__ = [
    "AccessError",
    "AsyncClient",
    "AsyncSession",
    "Box",
    "Client",
    "Face",
    "Gaze",
    "Openness",
    "Options",
    "Pose",
    "Position",
    "RequestError",
    "Result",
    "Session",
    "SessionExpiredError",
    "SessionInfo",
    "SourceInfo",
    "SteadyfaceError",
    "StillOptions",
    "UnavailableError",
]
