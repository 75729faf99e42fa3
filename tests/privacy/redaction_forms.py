"""Reads the model-labelled forms in `forms/`. Run it to score them on a Python with no pytest.

A line is one form, and `⏎` a line break. Single angle quotes hold the kind of a secret, and double
ones that of a harmless random string. Both are made here, so that no scanner finds a secret in
this repository.
"""

import random
import re
import string
import uuid
from pathlib import Path

from handoff_tools.privacy.secrets import redact

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "mixed": ALNUM,
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "base": ALNUM + "+/",
    "odd": ALNUM + "!@#%^*-_",
}
WORDS = "harbor velvet copper walnut falcon meadow".split()


def made(kind, dice):
    first, second = dice.sample(WORDS, 2)
    if size := re.search(r"\d+", kind):
        return "".join(dice.choices(ALPHABETS[kind[: size.start()]], k=int(size[0])))
    if kind == "chosen":
        return made(dice.choice(["human", "weak", "mixed12"]), dice)
    if kind == "signed":
        return f"{dice.choice('#%*~-.@+^')}{made('mixed5', dice)}!4{made('mixed7', dice)}"
    return {
        "word": first + second,
        "phrase": " ".join(dice.sample(WORDS, 4)),
        "human": f"{first.title()}{dice.randrange(10, 2030)}!",
        "weak": f"{first}{dice.randrange(1, 100)}",
        "uuid": str(uuid.UUID(int=dice.getrandbits(128))),
    }[kind]


def forms(name, seed=0):
    """Each form in the file, as its text and the secrets in it."""
    for line in (Path(__file__).parent / "forms" / f"{name}.txt").read_text("utf-8").splitlines():
        dice = random.Random(f"{seed}{line}")
        text, secrets = line.replace("⏎", "\n"), []
        for mark, kind in re.findall(r"([‹«])(\w+)[›»]", line):
            value = made(kind, dice)
            text = re.sub(rf"{mark}{kind}[›»]", value, text, count=1)
            if mark == "‹":
                secrets.append(value)
        yield text, secrets


def is_right(text, secrets, result):
    """No six characters of a secret are left, and text with no secret is unchanged."""
    parts = [secret[at : at + 6] for secret in secrets for at in range(len(secret) - 5)]
    return not any(part in result for part in parts) if secrets else result == text


if __name__ == "__main__":
    for path in sorted((Path(__file__).parent / "forms").glob("*.txt")):
        cases = list(forms(path.stem))
        for conversation in False, True:
            results = [(*case, redact(case[0], conversation=conversation)) for case in cases]
            wrong = [result for result in results if not is_right(*result)]
            print(f"{path.stem}, {conversation=}: {len(cases) - len(wrong)} of {len(cases)} right")
            for text, _, result in wrong:
                print(f"    {text!r} -> {result!r}")
