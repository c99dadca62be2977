"""Frames over a WebSocket: each binary message gets one text reply, in order.

Nothing is read until the last reply is written, so a fast sender or a slow reader is held
back by TCP and nothing piles up here.
"""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from service.budget import Claim
from service.connections.websocket import TRY_AGAIN_LATER, WebSocketConnection
from service.frames import FACTS_MEND, FrameFacts, Upload
from service.parts import parts_of, session_of
from service.problems import ProblemError, invalid, unknown_session
from service.routes.bodies import MAX_TEXT_BYTES
from service.routes.openapi import SESSION_PATH
from service.sessions.session import Ending, Session, Stream

router = APIRouter()

_RECONNECT = 1012
_MAX_REASON_LENGTH = 123
_NO_FACTS = FrameFacts()


@router.websocket(SESSION_PATH + "/stream")
async def stream_frames(websocket: WebSocket) -> None:
    # Accepted before any check, since a browser can read a close code but not an HTTP status.
    with suppress(WebSocketDisconnect):
        await websocket.accept()
        try:
            ending = await _serve(websocket, await session_of(websocket, token_in_query=True))
            if ending is Ending.MOVED:
                await websocket.close(_RECONNECT, "the session is moving; connect again")
            elif ending:
                raise unknown_session()
        except ProblemError as problem:
            code = TRY_AGAIN_LATER if problem.is_overload else 4000 + problem.status
            await websocket.close(code, problem.detail[:_MAX_REASON_LENGTH])


async def _serve(websocket: WebSocket, session: Session) -> Ending | None:
    """Until the client leaves or the session ends, which interrupts only a wait for a message."""
    waiting: asyncio.Timeout | None = None

    def interrupt(ending: Ending) -> None:
        if waiting and not waiting.expired():
            waiting.reschedule(0)

    connection: WebSocketConnection = websocket.state.connection
    connection.charge_to(session.lane.buffers)
    facts = _NO_FACTS
    with parts_of(websocket).registry.attach(session, Stream("websocket", interrupt)):
        while not session.ending:
            try:
                async with asyncio.timeout(None) as waiting:
                    message = await websocket.receive()
            except TimeoutError:
                break
            finally:
                waiting = None
            if message["type"] == "websocket.disconnect":
                return None
            if "bytes" in message:
                reply = await _track(session, message.pop("bytes"), facts)
                await websocket.send_text(reply.decode())
                facts = _NO_FACTS
            else:
                facts = await _read_facts(websocket, message.pop("text"))
    return session.ending


async def _track(session: Session, data: bytes, facts: FrameFacts) -> bytes:
    try:
        with Claim(session.lane.buffers) as claim:
            claim.grow(len(data))
            return await session.take(Upload(data, facts, "websocket"))
    except ProblemError as problem:
        session.count_refusal(problem, "websocket")
        return problem.report()


async def _read_facts(websocket: WebSocket, text: str) -> FrameFacts:
    try:
        return FrameFacts.model_validate_json(text[:MAX_TEXT_BYTES], strict=True)
    except ValidationError as error:
        mend = f"send images as binary messages; in a JSON text message, {FACTS_MEND}"
        await websocket.send_text(invalid(error, "the text message", mend).report().decode())
        return _NO_FACTS
