"""Frames over a WebSocket: each binary message gets one text reply, in order.

Only one message is read ahead, which shows whether the sender has left. Beyond that, a fast
sender or a slow reader is held back by TCP, and nothing piles up here.
"""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from pydantic import ValidationError

from service.api.access import SESSION_PATH, runtime_of, session_of
from service.api.bodies import MAX_TEXT_BYTES
from service.problems import ProblemError, abandoned, invalid, unknown_session
from service.sessions.budget import Claim
from service.sessions.frames import FrameFacts, Upload
from service.sessions.session import Ending, Session, Stream
from service.sessions.turns import Check

router = APIRouter()

_MAX_REASON_LENGTH = 123
_NO_FACTS = FrameFacts()
_MEND = (
    "send images as binary messages; in a JSON text message, give only timestamp_ms and, "
    "for raw pixels, all of pixels, width and height"
)


@router.websocket(SESSION_PATH + "/stream")
async def stream_frames(websocket: WebSocket) -> None:
    # Accepted before any check, since a browser can read a close code but not an HTTP status.
    with suppress(WebSocketDisconnect):
        await websocket.accept()
        try:
            session = await session_of(websocket, websocket.query_params.get("token", ""))
            # `steadyface serve` counts unfinished messages here, which ASGI does not show us.
            websocket.state.buffers = session.lane.buffers
            with Claim(session.lane.buffers) as claim:
                await _serve(websocket, session, claim)
            if session.ending is not Ending.MOVED:
                raise unknown_session()
            code, reason = status.WS_1012_SERVICE_RESTART, "the session is moving; connect again"
        except ProblemError as problem:
            code = status.WS_1013_TRY_AGAIN_LATER if problem.is_overload else 4000 + problem.status
            reason = problem.detail[:_MAX_REASON_LENGTH]
        await websocket.close(code, reason)


async def _serve(websocket: WebSocket, session: Session, claim: Claim) -> None:
    """Until the session ends. A client that leaves raises WebSocketDisconnect."""

    async def receive() -> bytes | str:
        message = await websocket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        data: bytes | str = message["text"] if message.get("bytes") is None else message["bytes"]
        claim.grow(len(data))
        return data

    async def check_sender() -> None:
        if incoming.done() and incoming.exception():
            raise abandoned()

    ended = asyncio.Event()
    with runtime_of(websocket).registry.attach(session, Stream("websocket", lambda _: ended.set())):
        ending, incoming = asyncio.create_task(ended.wait()), asyncio.create_task(receive())
        facts = _NO_FACTS
        try:
            while await asyncio.wait([ending, incoming], return_when=asyncio.FIRST_COMPLETED):
                if session.ending:
                    break
                data, incoming = incoming.result(), asyncio.create_task(receive())
                facts, reply = await _answer(session, data, facts, check_sender)
                claim.grow(-len(data))
                del data  # or an idle stream would hold on to its last frame
                if reply:
                    await websocket.send_text(reply.decode())
        finally:
            ending.cancel()
            if not incoming.cancel():
                incoming.exception()  # or asyncio would log it as forgotten


async def _answer(
    session: Session, data: bytes | str, facts: FrameFacts, check: Check
) -> tuple[FrameFacts, bytes | None]:
    """What is known of the next frame, and the reply to this message if it gets one."""
    try:
        if isinstance(data, str):
            return FrameFacts.model_validate_json(data[:MAX_TEXT_BYTES], strict=True), None
        return _NO_FACTS, await session.take(Upload(data, facts, "websocket"), check)
    except ValidationError as error:
        return _NO_FACTS, invalid(error.errors()[0], "the text message", _MEND).report()
    except ProblemError as problem:
        session.count_refusal(problem, "websocket")
        return _NO_FACTS, problem.report()
