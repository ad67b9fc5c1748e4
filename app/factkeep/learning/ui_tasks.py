"""Recognises the calls that a chat UI makes for itself: titles, tags and suggested follow-ups."""

import re

from factkeep.wire.transcript import Transcript

_ASKS = re.compile(
    r"^\W{0,5}(?:task:\s+)?(?:please |based on the (?:chat|conversation)[\w ]{0,20}, )?"
    r"(?:generate|create|suggest|provide|write|give|summari[sz]e|analy[sz]e|detect)\b"
    r"[^\n]{0,160}?\b(?:title|tags|follow-?up (?:questions|prompts)|search queries)\b",
    re.I | re.M,
)
_OF_THE_CHAT = re.compile(
    r"<chat_history>|\b(?:chat history|(?:this|the|our|above|following) (?:conversation|chat))\b(?! (?:app|bot|with))",
    re.I,
)
_EDGE = 600


def is_ui_task(transcript: Transcript) -> bool:
    """The instruction opens or closes a message, and is about the chat itself. A title for an essay is no chore."""
    messages = transcript.messages
    if transcript.tools or messages[-1].role != "user":
        return False
    first = messages[0].text[:200] if messages[0].role == "system" and len(messages) == 2 else ""
    for text in (messages[-1].text[:_EDGE], messages[-1].text[_EDGE:][-_EDGE:], first):
        if (found := _ASKS.search(text)) and _OF_THE_CHAT.search(text, found.start(), found.end() + 200):
            return True
    return messages[-1].text.startswith("### Task:") and "<chat_history>" in messages[-1].text
