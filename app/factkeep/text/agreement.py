"""Whether an answer is a plain yes.

The whole answer must be assent. Any word outside that grammar may be a condition, an exception or a refusal, so it
counts as no: a missed yes costs one more question, and a false one costs a belief.
"""

import re
import unicodedata

_THING = (
    r"(?:it all|it|that|this|them all|them both|them|those|these|both|all)(?: of (?:them|those|these|it))?"
    r"|(?:the|this|that|these|those|your) (?:plan|changes?|beliefs?|memory|memories|clean ?up)|plan"
)
_ASSENT = "|".join(
    (
        r"yes|yeah|yep|yup|y|aye|ok|okay|sure(?: thing)?|alright|all right|absolutely|definitely|certainly|of course",
        r"agreed|approved|confirmed|accepted|affirmative|correct|by all means|go for it|please do|lgtm",
        rf"(?:i )?(?:agree|approve|confirm|consent|accept)(?:(?: to| with| of)? (?:{_THING}))?",
        rf"(?:lets |you can |you may )?(?:go ahead|proceed|continue)(?: with (?:{_THING}))?",
        rf"(?:lets |you can |you may )?(?:do|apply|run|make) (?:{_THING}|so)|apply",
        r"(?:(?:that|it|this|all|the plan) )?(?:sounds|looks) (?:good|fine|right|great|correct)(?: to me)?",
        r"(?:thats|that is|its|it is) (?:fine|right|correct|good|ok|okay)(?: by me| with me)?|fine(?: by me| with me)",
        r"oui|daccord|sí|sim|sì|ja|jawohl|tak|evet|vâng|đồng ý|да|はい|是的|好的|同意|네|👍|✅",
    )
)
# These add nothing to a yes, and are not one alone: "remove it" may be the very opposite of a plan that adopts.
_BESIDE = (
    r"please|thanks|thank you|great|good|perfect|fine|and|then|now|just|im sure|i am sure|no problem"
    rf"|(?:remove|delete|forget|retract|adopt|update|change) (?:{_THING})"
)
_PART = re.compile(rf"(?:(?P<assent>{_ASSENT})|{_BESIDE})")
_LONGEST_PART_WORDS = 10
_LONGEST = 300
_PUNCTUATION = re.compile(r"[\s.,!;:*`。、，！–—-]+")
_NOT_SPOKEN = re.compile("['’\ufe0f\U0001f3fb-\U0001f3ff]")
_SARCASM = re.compile(r"\b(?:yeah|ya|sure) (?:right|sure|yeah)\b|\.\.\.")
_UNDOES = re.compile(r"\b(?:forget (?:it|that|this)|(?:remove|delete|forget|retract|update|change) (?:\w+ )?plan)\b")


def is_agreement(answer: str) -> bool:
    text = unicodedata.normalize("NFKC", answer[: _LONGEST + 1]).casefold()
    if len(answer) > _LONGEST or _SARCASM.search(text) or _UNDOES.search(text):
        return False
    words = _PUNCTUATION.sub(" ", _NOT_SPOKEN.sub("", text)).split()
    # For each place that whole parts reach, whether one of them was assent.
    reached = {0: False}
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_PART_WORDS, len(words)) + 1) if start in reached else ():
            if part := _PART.fullmatch(" ".join(words[start:end])):
                reached[end] = reached.get(end, False) or reached[start] or bool(part["assent"])
    return reached.get(len(words), False)
