"""What a service gives away of its tokens and passwords, to a guesser or in a copy of its data."""

import base64
import hashlib
import hmac
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from itertools import permutations
from threading import Timer

from forgeries import base64url, encodings
from identities import free_guesses
from payloads import some, unique

NOT_TEXT = [None, True, 0, [], {}, {"$ne": None}]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def running_with(service, **variables):
    service.restart(variables=variables)
    try:
        yield
    finally:
        service.restart()


def outlive(seconds, use=lambda: None, since=None):
    """Wait until a life of `seconds` is over, however it is rounded, and `use` it meanwhile."""
    end = (since or time.monotonic()) + seconds + 1.1
    while time.monotonic() < end:
        use()
        time.sleep(0.25)


def race(service, calls, slow_disk):
    """Make the calls at once. With `slow_disk`, none can write until all have had time to read."""
    service.settle()
    with closing(sqlite3.connect(service.folder / "service.db", 1, check_same_thread=False)) as db:
        if slow_disk:
            with suppress(sqlite3.OperationalError):
                db.execute("BEGIN IMMEDIATE")
        release = Timer(0.25 * slow_disk, db.rollback)
        release.start()
        try:
            return service.together(calls)
        finally:
            release.join()


def guesses(token, count=20):
    """What stands in for `token` where it is checked loosely or in part. Each fits in a header."""
    found = ["", "%", "_" * len(token), "' OR '1'='1", "x' OR 1=1 --", token[: len(token) // 3]]
    found.append(token[:-12] + "".join("b" if each == "a" else "a" for each in token[-12:]))
    for gap in list(re.finditer(r"[.:|_]", token[:-12]))[-2:]:
        found += [token[: gap.end()], token[: gap.end()] + "0"]
    free = [each for each in free_guesses(token) if re.fullmatch(r"[!-~]+", each)]
    return unique([*found, *some(free, count)])[:count]


class Copy:
    """What someone who can read the database and the output gains from now on."""

    def __init__(self, service):
        self.service = service
        self.before = Counter(service.dump("service.db"))

    def values(self):
        added = Counter(self.service.dump("service.db")) - self.before
        return [each for each in added if isinstance(each, str | bytes)]

    def digests(self):
        """The new values that are long enough to be a hash."""
        return {
            each
            for each in self.values()
            if (len(each) >= 24 if isinstance(each, bytes) else re.search(r"[\w+/.]{30}", each))
        }

    def tokens(self, *real):
        """The new values, in each spelling in which a service might take one as a token.

        Where the copy shows the first part of a `real` token, each is also put after that.
        """
        found = []
        for each in self.values():
            if isinstance(each, bytes):
                found += [form.decode("latin-1") for form in encodings(each)]
            else:
                found.append(each)
        long = unique(each for each in found if re.fullmatch(r"[\w.+/=-]{16,}", each, re.ASCII))
        parts = [token.rpartition(joint) for token in real for joint in ".:_~"]
        starts = [a + joint for a, joint, _ in parts if any(map(a.endswith, filter(None, found)))]
        return [*long, *(start + each for start in starts for each in long)]

    def holds(self, token):
        """Whether `token` can be read from the copy, or signed with a key that is in it."""
        values = [each for each in self.service.dump("service.db") if isinstance(each, str | bytes)]
        values = [each.encode() if isinstance(each, str) else each for each in values]
        stolen = b"\n".join([*values, self.service.output().encode()])
        stolen += b"\n".join(form for each in values for form in encodings(each)[1:])
        if any(form.rstrip(b"=") in stolen for form in encodings(token.encode())):
            return True
        signed, _, seal = token.encode().rpartition(b".")
        keys = values if signed else []
        return any(seal in encodings(hmac.digest(key, signed, "sha256")) for key in keys)


def derived(token, *known):
    """Whether `token` is a plain hash or encoding of what is `known` and the time just now."""
    now = time.time()
    times = ["", *range(int(now) - 20, int(now) + 1)]
    texts = {
        joint.join(str(part) for part in parts if part != "").encode()
        for moment in times
        for size in (1, 2, 3)
        for parts in permutations([*known, moment], size)
        for joint in ("", ":", "-", "|")
    }
    for text in texts:
        digests = [hashlib.new(name, text).digest() for name in ("md5", "sha1", "sha256")]
        forms = [form for each in digests for form in (each.hex(), base64url(each).decode())]
        if any(form[:16] in token for form in forms):
            return True
        if token.rstrip("=") == base64.urlsafe_b64encode(text).decode().rstrip("="):
            return True
    return False


def follows_from_a_seed(service, take):
    """Whether any of the tokens that `take` gives comes from the language's ordinary generator."""
    service.settle()
    file = sqlite3.connect(service.folder / "service.db", 20)
    with closing(file), closing(sqlite3.connect(":memory:")) as saved:
        file.backup(saved)

        def tokens(seed):
            service.restart(seed=seed)
            try:
                return take()
            finally:
                service.settle()
                saved.backup(file)  # Or a token that came again would be refused as a duplicate.

        try:
            first = tokens(1)
            again = set(first) & set(tokens(1))
            # A signed token may come again whatever the seed, or until the clock moves on.
            return bool(again and (again - set(tokens(2))) & set(tokens(1)))
        finally:
            service.restart()


def cost(service, request, times=2):
    """The service's processor time for `request`, and the least time that an answer took."""
    waits = []
    with service.measure() as used:
        for _ in range(times):
            start = time.perf_counter()
            request()
            waits.append(time.perf_counter() - start)
    return used.cpu_seconds / times, min(waits)


def cheap_to_guess(service, wrong_password):
    """Whether trying a password takes far less work than any password hash in use."""
    start = time.thread_time()
    hashlib.pbkdf2_hmac("sha256", b"guess", b"salt", 25_000)
    least = time.thread_time() - start
    return all(cost(service, wrong_password, times)[0] < least for times in (1, 10))


def has_debugger(service):
    return "__debugger__" in service.get("/console").text
