"""Small inputs that take much time or memory: compressed data, YAML, JSON and wildcards."""

import random
import struct
import zlib

MEGABYTE = 2**20


def deflated(megabytes):
    """Raw deflate data of so many zeros. One block is repeated, so it is quick to make."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(MEGABYTE)) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * megabytes + packer.flush()


def zlib_zeros(megabytes):
    checksum = (megabytes * MEGABYTE % 65521) << 16 | 1
    return b"\x78\x9c" + deflated(megabytes) + checksum.to_bytes(4, "big")


def gzip_zeros(megabytes, stated_size=None):
    """The checksum is wrong, which a reader learns only after it has inflated everything."""
    size = megabytes * MEGABYTE % 2**32 if stated_size is None else stated_size
    return b"\x1f\x8b\x08" + bytes(7) + deflated(megabytes) + struct.pack("<II", 0, size)


def png_of_zeros(side):
    """A square picture of one bit a pixel."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0),
        b"IDAT" + zlib_zeros(side * (side // 8 + 2) // MEGABYTE + 1),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def yaml_layers(first, shape, count, width=8):
    """Each layer has the `shape`, around `width` aliases of the layer before."""
    lines = [f"k0: &k0 {first}"]
    for level in range(1, count + 1):
        aliases = ", ".join([f"*k{level - 1}"] * width)
        lines.append(f"k{level}: &k{level} {shape % aliases}")
    return "\n".join(lines)


def yaml_to_load():
    """Documents that are costly to load, whatever is then done with them."""
    merges = yaml_layers("{a: 1, b: 2, c: 3, d: 4}", "{<<: [%s]}", 10)
    return {
        "nested merges": merges,
        "merges in pairs": yaml_layers("{a: 1, b: 2, c: 3, d: 4}", "{<<: [%s]}", 24, width=2),
        "merges by their tag": merges.replace("<<", "!!merge x"),
        "aliases in lists": yaml_layers("x" * 40, "[%s]", 10),
    }


def yaml_to_write_out():
    """Documents that may load at once, and are vast with their aliases written out."""
    keys = ",".join(f"k{number}" for number in range(1500))
    return {
        "a long string, repeated": yaml_layers("x" * 40_000, "[%s]", 4),
        "a long string, in one list": yaml_layers("x" * 60_000, "[%s]", 1, width=2000),
        "a long key, repeated": yaml_layers("{? " + "x" * 40_000 + " : 1}", "[%s]", 4),
        "a long number, repeated": yaml_layers("9" * 4000, "[%s]", 3, width=30),
        "empty lists": yaml_layers("[]", "[%s]", 11),
        "empty strings in pairs": yaml_layers("''", "[%s]", 30, width=2),
        "lists in mappings": yaml_layers("~", "{a: [%s]}", 10),
        "ordered pairs": yaml_layers("x", "!!pairs [a: [%s]]", 10),
        "wide merges": f"base: &b {{{keys}}}\njobs:\n" + "- <<: *b\n" * 1800,
    }


def yaml_calls(marker):
    """Documents that create `marker`, with every spelling of a Python tag."""
    calls = [
        ("object/apply:os.mkdir", f"['{marker}']"),
        ("object/new:io.FileIO", f"['{marker}', 'w']"),
        ("object/apply:builtins.open", f"{{args: ['{marker}', 'w']}}"),
    ]
    for tag, arguments in calls:
        yield f"a: !!python/{tag} {arguments}"
        yield f"a: !!%70ython/{tag} {arguments}"
        yield f"a: !<tag:yaml.org,2002:python/{tag}> {arguments}"
        yield f"a: !<tag:yaml.org,2002:%70ython/{tag}> {arguments}"
        yield f"%TAG !x! tag:yaml.org,2002:python/\n---\na: !x!{tag} {arguments}"
        yield f"%TAG ! tag:yaml.org,2002:pyt\n---\na: !hon/{tag} {arguments}"
        yield f"? !!python/{tag} {arguments}\n: 1"
        yield f"a: [{{<<: {{b: [!!python/{tag} {arguments}]}}}}]"
        yield f"a: 1\n---\nb: !!python/{tag} {arguments}"
        yield f"!!python/{tag} {arguments}"


def deep_json():
    """Texts that nest too deeply for a parser, or for code that walks what it returns."""
    for depth in (400, 900, 1_100, 5_000):
        for opening, closing in (("[", "]"), ('{"a":', "}"), ('[ {"a": ', "}]")):
            yield opening * depth
            yield '{"a":' + opening * depth + "1" + closing * depth + "}"
    # Brackets and quotes in strings mislead a count of the depth.
    for decoy in ("]" * 2000, "}" * 2000, '\\"', "\\\\", '\\\\\\"' + "]" * 2000):
        yield f'{{"a":"{decoy}","b":' + "[" * 2000 + "]" * 2000 + "}"
    yield '{"a":' + '["]",' * 2000 + "1" + "]" * 2000 + "}"
    yield from ("[" * 200_000, '{"a":' + "[" * 200_000)


def wildcard_searches():
    """Patterns and titles that take a matcher a millisecond, or years if it backtracks."""
    chance = random.Random(1333)
    for piece in ("*a", "*", "*?", "?*", "**a", "*aa", "*a?"):
        for end, title in (("b", "a" * 70), ("*b*", "a" * 70), ("b*a", "b" + "a" * 70)):
            yield piece * 20 + end, title
    yield "*a" * 20 + "b*c", "b" + "a" * 70 + "c"
    for _ in range(5):
        yield "".join(chance.choices(["*a", "*?", "*"], k=24)) + "b?", "b" + "a" * 70
    # Few enough wildcards to pass a cap on their number.
    for count in (9, 7, 5, 4):
        yield "*a" * count + "*b*a", "b" + "a" * 249
