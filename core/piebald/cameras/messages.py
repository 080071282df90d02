"""Sending a message by mail, Telegram, ntfy or any other service that Apprise knows. No error repeats the address."""

from typing import Any

from piebald.errors import PiebaldError


def check(address: str) -> None:
    _sender(address)


def send(address: str, title: str, text: str) -> None:
    if not _sender(address).notify(body=text, title=title, body_format="text"):
        raise PiebaldError("The message was not taken: check the address, its password and the network.")


def _sender(address: str) -> Any:
    import apprise

    sender = apprise.Apprise()
    if not sender.add(address.strip()):
        raise PiebaldError(
            "That is no address for messages. It looks like ntfys://ntfy.sh/TOPIC, tgram://BOT_TOKEN/CHAT_ID or "
            "mailtos://USER:PASSWORD@example.com."
        )
    return sender
