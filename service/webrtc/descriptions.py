"""SDP: which offers are served, and what is changed in an offer and in its answer."""

from ipaddress import ip_address

from aiortc.rtcpeerconnection import is_rejected
from aiortc.sdp import MediaDescription, SessionDescription

from service.problems import ProblemError

_MAX_SECTIONS = 3  # video, audio and data
_START_KBIT_PER_S = 1500  # Chromium would start near 250, too little to see a face


def unreadable_offer() -> ProblemError:
    return ProblemError(
        400,
        "the body is not a WebRTC offer with ICE credentials, a DTLS fingerprint and rtcp-mux; "
        "send the offer's SDP text unchanged",
    )


def checked_offer(body: bytes, *, keep_public_candidates: bool) -> str:
    """The offer without its candidates, so that nobody can aim the server's packets.

    The peer's own checks reveal its address. Only STUN and TURN need that in advance.
    """
    try:
        text = "".join(
            line
            for line in body.decode().splitlines(keepends=True)
            if not line.startswith(("a=candidate", "a=end-of-candidates"))
            or (keep_public_candidates and _is_public_candidate(line))
        )
        offer = SessionDescription.parse(text)
    except Exception as error:  # aiortc's parser fails on damaged text in every way
        raise unreadable_offer() from error
    if not offer.media or not all(m.dtls and m.dtls.fingerprints for m in _active(offer)):
        raise unreadable_offer()

    videos = [media for media in offer.media if media.kind == "video"]
    if len(videos) != 1 or is_rejected(videos[0]) or len(offer.media) > _MAX_SECTIONS:
        raise ProblemError(
            422, "the offer must have one video track, and at most audio and data besides"
        )
    if videos[0].direction in ("recvonly", "inactive"):
        raise ProblemError(422, "the offer sends no video; make its video track sendonly")
    bundle = next((group.items for group in offer.group if group.semantic == "BUNDLE"), [])
    active, every = ({m.rtp.muxId for m in group} for group in (_active(offer), offer.media))
    if (bundle or len(_active(offer)) > 1) and not active <= set(bundle) <= every:
        raise ProblemError(422, "the offer's tracks must share one port; put all in one BUNDLE")
    return text


def finished_answer(text: str, announced_address: str) -> str:
    answer = SessionDescription.parse(text)
    video = next(media for media in answer.media if media.kind == "video")
    if not video.ice_candidates:
        raise ProblemError(503, "no UDP port is free; retry later, or widen STEADYFACE_UDP_PORTS")
    for codec in video.rtp.codecs:
        if codec.name.lower() != "rtx":
            codec.parameters["x-google-start-bitrate"] = _START_KBIT_PER_S
    if announced_address:
        for media in _active(answer):
            media.host = announced_address
            for candidate in media.ice_candidates:
                if candidate.type == "host":
                    candidate.ip = announced_address
    return str(answer)


def _active(description: SessionDescription) -> list[MediaDescription]:
    return [media for media in description.media if not is_rejected(media)]


def _is_public_candidate(line: str) -> bool:
    try:
        address = ip_address(line.split()[4])
    except IndexError, ValueError:  # the end of the list, or an mDNS name
        return False
    return address.is_global and not address.is_multicast
