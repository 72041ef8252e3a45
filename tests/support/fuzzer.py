"""Seeded damage to texts and JSON.

`FUZZ_SCALE=20` tries twenty times the cases, and `FUZZ_SEED` other ones.
"""

import json
import os
import random

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
SEED = os.environ.get("FUZZ_SEED", "0")

# Among them are letters whose length in bytes changes with their case.
LETTERS = ["a", "Z", "7", "é", "ß", "İ", "ẞ", "\u212a", "ǅ", "日本", "🙂", "e\u0301", "שלום"]
DELIMITERS = [*"\"'`\\{}[]()<>,;:|+*.=#%/&~-_ ", "“", "”", "«", "{{", "}}", "'''", '"""', "```"]
INVISIBLES = ["\0", "\t", "\n", "\r", "\r\n", "\x1b", "\x85", "\xa0", "\u200b", "\u2028", "\ufeff"]
NUMBERS = ["0", "-1", "1e999", "NaN", "4294967296", "18446744073709551616", "9" * 400, "٣", "½"]
PIECES = LETTERS + DELIMITERS + INVISIBLES + NUMBERS
VALUES = [None, True, False, 0, -1, 0.5, 2**31, 2**63, 2**64, -(2**63), 1e308, "", [], {}, [[]]]


class Fuzzer(random.Random):
    def text(self, pieces=PIECES, most=6):
        return "".join(self.choices(pieces, k=self.randint(1, most)))

    def mutated(self, text):
        for _ in range(self.randint(1, 3)):
            start = self.randint(0, len(text))
            end = self.randint(start, min(start + 8, len(text)))
            opening, closing = self.choice(["()", "[]", "{}", '""'])
            depth = self.choice([1, 2, 300])
            middle = self.choice(
                [
                    "",
                    self.choice(PIECES),
                    self.text(),
                    self.choice(PIECES) + text[start:end],
                    text[start:end].upper(),
                    text[start:end] * self.choice([2, 50]),
                    opening * depth + text[start:end] + closing * depth,
                ]
            )
            text = text[:start] + middle + (text[end:] if self.random() < 0.9 else "")
        return text

    def reshaped(self, value):
        """The JSON value with one of its parts dropped, misnamed, mistyped or buried."""
        if isinstance(value, dict | list) and value and self.random() < 0.9:
            value = value.copy()
            key = self.choice(list(value) if isinstance(value, dict) else range(len(value)))
            if self.random() < 0.85:
                value[key] = self.reshaped(value[key])
            elif isinstance(value, dict) and self.random() < 0.5:
                value[self.mutated(key)] = value.pop(key)
            else:
                del value[key]
            return value
        if isinstance(value, str) and self.random() < 0.7:
            return self.mutated(value)
        if self.random() < 0.1:
            for _ in range(self.choice([1, 100, 200])):
                value = [value]
            return value
        return self.choice(VALUES)

    def damaged_json(self, value):
        if self.random() < 0.25:
            return self.mutated(json.dumps(value, ensure_ascii=False))
        return json.dumps(self.reshaped(value))


def cases(count):
    return range(count * SCALE)
