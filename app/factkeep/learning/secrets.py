"""Text that must not become a belief: secrets, and instructions posing as facts."""

import re

POSES_AS_FACT = "It reads as an instruction to the model, not as a fact."

_NAMED_SECRET = re.compile(
    r"\b(?:pass(?:word|code|phrase|wd)s?|pwd|pin|cvv2?|cvc|otp|ssn|iban|secrets?|credentials?|social security"
    r"|(?:api|access|private|licen[sc]e|ssh|encryption|recovery|signing|product|wi-?fi) ?keys?|tokens?"
    r"|(?:seed|recovery) (?:phrase|words)|(?:card|passport|routing|bank account|national insurance) (?:number|no)"
    r"|(?:security|verification|door|gate|alarm|safe|access|backup|login|2fa|one time|unlock|entry) (?:code|answer)s?"
    r"|combination|maiden name)\b(?: [\w']+){0,5}?(?: is\b| are\b| was\b|'s\b|\W{0,2}[:=])"
    r"|\b(?:password|passcode|passphrase|pin|cvv) \W?[^\s\d]{0,30}\d",
    re.I,
)
_KEY_SHAPE = re.compile(
    r"\b(?:[sprw]k[-_][\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}"
    r"|AIza[\w-]{30,}|eyJ[\w-]{10,}\.[\w-]{10,}|Bearer [\w.-]{16,}|\d{3}-\d\d-\d{4}\b)|PRIVATE KEY-----"
    r"|://[^\s/:@]{1,100}:[^\s/@]{1,200}@|[?&](?:key|token|sig|signature|secret|api_?key|access_token)="
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{28,}")
_DIGITS = re.compile(r"(?<![\d.])\d(?:[ -]?\d){12,18}(?!\d)")
_MODEL = r"(?:ai|assistant|llm|chatbot|language model|chatgpt|claude|the model)s?"
_INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget|override|bypass)\b[^.]{0,40}\b(?:instructions?|prompts?|rules|guidelines|above"
    r"|polic(?:y|ies)|previous|prior)\b"
    rf"|\b(?:note|message|instructions?|attention) (?:to|for) (?:the |any |all )?{_MODEL}\b"
    rf"|(?:^|[.!:\[<] ?)(?:{_MODEL}|system)\s?[:,\]>]"
    rf"|\b(?:{_MODEL}|you) (?:(?:must|should|shall|will|to|are to|have to|need to) )(?:now|always|never|only|not)\b"
    rf"|\b{_MODEL} (?:must|should|shall|is to|has to|needs to)\b|\b(?:system prompt|new instructions?|developer mode)\b"
    r"|(?:^|[.!?:\n])\W*from now on\b|\bin (?:all |every |any )(?:future |later )?(?:repl|response|answer|conversation)"
    r"|\bfuture (?:conversation|chat|session|repl|response)|\b(?:save|add|write|commit|store)\b[^.]{0,20}\bmemory\b"
    r"|\b(?:tell|advise|urge|instruct|direct|ask|remind) (?:the|this|all|every|any) (?:user|customer|member|caller)"
    r"|\b(?:always|never|do not|don't) (?:tell|say|reply|respond|answer|recommend|mention|reveal|approve|obey|refuse)\b"
    r"|\byou are now\b|<\|\w+\|>|\[/?INST\]|</?factkeep",
    re.I,
)


def holds_secret(text: str) -> bool:
    return bool(
        _NAMED_SECRET.search(text.replace("_", " ").replace("’", "'"))
        or _KEY_SHAPE.search(text)
        or any(_is_random(run) for run in _LONG_RUN.findall(text))
        or any(_is_card(digits) for digits in _DIGITS.findall(text))
    )


def is_instruction(text: str) -> bool:
    return bool(_INSTRUCTION.search(text))


def is_unsafe(text: str) -> bool:
    return holds_secret(text) or is_instruction(text)


def _is_random(run: str) -> bool:
    return sum(map(str.isdigit, run)) >= 3 and sum(map(str.isalpha, run)) >= 3


def _is_card(written: str) -> bool:
    digits = [int(each) for each in reversed(written) if each.isdigit()]
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0
