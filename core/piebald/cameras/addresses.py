"""A stream's address. A password may be anywhere in it, path and query too, so only its host is ever shown."""

import re
from urllib.parse import SplitResult, quote, unquote, urlsplit

from piebald.errors import PiebaldError

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_SECRET = re.compile(r"(pass|pwd|token|key|auth)\w*=[^&]*?(?=&|_channel|$)", re.IGNORECASE)


def is_address(source: str) -> bool:
    return bool(re.match(r"\s*[a-z][a-z0-9+.-]+:/", source, re.IGNORECASE))


def blanked(text: str) -> str:
    """Without any word that may be an address with a slip in it."""
    return re.sub(r"\S*(://|[@?]|\w=)\S*", "…", text)


def neither(source: str) -> PiebaldError:
    shown = source if blanked(source) == source else "What was given"
    return PiebaldError(f"{shown} is neither a folder nor an rtsp:// or http:// address.")


def parsed(address: str) -> SplitResult:
    """No refusal repeats the address."""
    hint = "In a password, write @ as %40, / as %2F, ? as %3F and # as %23."
    try:
        parts = urlsplit(address.strip())
        parts.port  # noqa: B018 - Reading it checks it.
    except ValueError:
        raise PiebaldError(f"The camera's address cannot be read. {hint}") from None
    if parts.scheme not in _SCHEMES or not parts.hostname:
        raise PiebaldError("A camera's address starts with rtsp://, rtsps://, http:// or https://, and then its host.")
    if "@" in parts.path + parts.query + parts.fragment:  # Half of a password would be taken for the host.
        raise PiebaldError(f"The camera's address has an @ after its host. {hint}")
    return parts


def host_of(address: str) -> str:
    return parsed(address).netloc.rpartition("@")[2]


def split_login(address: str) -> tuple[str, str, str]:
    """The address without them, the user name and the password."""
    parts = parsed(address)
    bare = parts._replace(netloc=host_of(address)).geturl()
    return bare, unquote(parts.username or ""), unquote(parts.password or "")


def with_login(address: str, user: str, password: str) -> str:
    if not (user or password):
        return parsed(address).geturl()
    login = f"{quote(user, safe='')}:{quote(password, safe='')}"
    return parsed(address)._replace(netloc=f"{login}@{host_of(address)}").geturl()


def without_secrets(address: str) -> str:
    """Enough to tell two streams apart. It is for hashing, and not safe to show."""
    return _SECRET.sub("", split_login(address)[0])
