import stage

# Primes that are short to write. The key guards nothing.
P, Q = 3 * 2**1022 + 1037, 7 * 2**1021 + 309
REPORT = b"Valve 12 is corroded. Pay 0001500 to the contractor. " * 3


def seal(report):
    return stage.seal(P * Q, report)


def unseal(sealed):
    return stage.unseal(P, Q, sealed)
