"""Numbers, and ways to write them, that slip past a check of range or kind."""

import random

ARABIC = str.maketrans("0123456789", "".join(map(chr, range(0x660, 0x66A))))
WIDE = str.maketrans("0123456789", "".join(map(chr, range(0xFF10, 0xFF1A))))
NOT_FINITE = [
    *(
        sign + spell(word)
        for word in ("nan", "inf", "infinity", "snan")
        for sign in ("", "+", "-", " ")
        for spell in (str.lower, str.upper, str.title)
    ),
    *("1e309", "1E999", "1.0e+400", "1e3_09", "9" * 310, "9" * 400 + ".00", "1" + ",000" * 110),
    *("$inf", "in,f", "n_an", "1e999".translate(WIDE), "9".translate(ARABIC) * 400),
]


def spellings(number):
    """Texts that `int` or `float` reads as `number`."""
    sign, digits = "-" * (number < 0), str(abs(number))
    forms = [digits, "00" + digits, "_".join(digits), digits + ".0", digits + "e0"]
    forms += [digits.translate(ARABIC), digits.translate(WIDE)]
    return [
        *(sign + form for form in forms),
        *(f" {number}", f"{number}\n", f"{number:+}"),
    ]


def wrapping(near):
    """Numbers that become `near` when they are cut to the size of a C integer."""
    return [near + sign * 2**bits for bits in (8, 16, 32, 64) for sign in (1, -1)]


def overflowing_sums():
    """Lists of unsigned 64-bit numbers whose sum wraps to something small, or looks negative."""
    chance = random.Random(190)
    for bits in (32, 63, 64):
        yield from ([2**bits - 1], [2**bits - 1, 2], [500, 2**bits - 100], [2**bits - 1, 10, 10])
        for count in (2, 3, 4, 16, 1024):
            yield [2**bits // count + 1] * count
            cuts = sorted(chance.randrange(2**bits) for _ in range(count - 1))
            parts = [end - start for start, end in zip([0, *cuts], [*cuts, 2**bits], strict=True)]
            yield from (parts, [*parts, 7], [7, *parts], [*parts, *parts, max(parts)])
    yield from ([2**63], [2**32], [2**63, 2**63], [2**64 - 1] * 2, [2**50] * 2**14)
