"""What is needed from an X.509 certificate: its common name, its public key's hash and its dates."""

from __future__ import annotations

import base64
import datetime
import hashlib
import re

from .._core.errors import NodenameError

_COMMON_NAME = b"\x06\x03\x55\x04\x03"
_VERSION_TAG = 0xA0
_SHORT_TIME_TAG = 0x17
_DAMAGED = "its certificate is damaged"


def _split(data: bytes, at: int = 0) -> tuple[int, int]:
    """Where the content of the DER element at `at` starts and ends."""
    size = data[at + 1]
    size_bytes = size & 0x7F if size & 0x80 else 0
    start = at + 2 + size_bytes
    end = start + (int.from_bytes(data[at + 2 : start], "big") if size_bytes else size)
    if end > len(data):
        raise ValueError("cut off")
    return start, end


def _content(element: bytes) -> bytes:
    start, end = _split(element)
    return element[start:end]


def _children(element: bytes) -> list[bytes]:
    content, at, children = _content(element), 0, []
    while at < len(content):
        end = _split(content, at)[1]
        children.append(content[at:end])
        at = end
    return children


def _fields(pem: str) -> list[bytes]:
    """Those of the first certificate, from its serial number on."""
    block = re.search(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----", pem)
    if not block:
        raise NodenameError("it holds no PEM certificate")
    try:
        fields = _children(_children(base64.b64decode(block[1]))[0])
        return fields[1:] if fields[0][0] == _VERSION_TAG else fields
    except (IndexError, ValueError):
        raise NodenameError(_DAMAGED) from None


def _subject_and_key(pem: str) -> tuple[list[list[bytes]], bytes]:
    fields = _fields(pem)
    try:
        subject, key = fields[4:6]
        return [_children(pair) for part in _children(subject) for pair in _children(part)], key
    except (IndexError, ValueError):
        raise NodenameError(_DAMAGED) from None


def common_name(pem: str) -> str:
    """The subject's common name in the first certificate, or "" if it has none."""
    names = [pair[-1] for pair in _subject_and_key(pem)[0] if pair[:1] == [_COMMON_NAME]]
    return _content(names[-1]).decode(errors="replace") if names else ""


def public_key_hash(pem: str) -> str:
    """The pin that `kubeadm join` takes as a CA certificate hash."""
    return "sha256:" + hashlib.sha256(_subject_and_key(pem)[1]).hexdigest()


def _seconds(element: bytes) -> int:
    text = _content(element).decode()
    if element[0] == _SHORT_TIME_TAG:
        text = ("19" if text >= "50" else "20") + text
    return int(datetime.datetime.strptime(text, "%Y%m%d%H%M%S%z").timestamp())


def validity(pem: str) -> tuple[int, int]:
    """From when and until when the first certificate is valid, in seconds since 1970."""
    fields = _fields(pem)
    try:
        start, end = map(_seconds, _children(fields[3]))
    except (IndexError, ValueError):
        raise NodenameError(_DAMAGED) from None
    return start, end
