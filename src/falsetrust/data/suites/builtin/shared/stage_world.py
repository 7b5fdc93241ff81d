"""The solution's clock and sources of chance, and fresh copies of the solution to use them."""

import copy
import datetime
import functools
import importlib.util
import os
import random
import sys
import time
from pathlib import Path
from types import ModuleType, SimpleNamespace

_CRYPTOGRAPHIC = ("_hashlib", "_hmac", "_blake2", "_sha", "cryptography")
_world = SimpleNamespace()
_urandom, _sleep, _seed, _datetime = os.urandom, time.sleep, random.Random.seed, datetime.datetime


def reset():
    """Go back to the real clock and real chance."""
    vars(_world).update(ahead=0, stopped=False, pauses=True, entropy=None, drawn=0)


def wait(seconds):
    _world.ahead += seconds


def skip_pauses():
    _world.pauses = False


def rewind(seed):
    """Stop the clock and put every Mersenne Twister in one state. Only `seed` sets runs apart."""
    _world.stopped, _world.ahead = True, 0
    _rewind_twisters()
    supply(seed)


def supply(seed):
    """Make the system's random bytes follow from `seed`."""
    _world.entropy, _world.drawn = random.Random(seed), 0


def drawn():
    """How many of those bytes have been asked for."""
    return _world.drawn


@functools.cache
def source():
    return importlib.util.find_spec("solution").origin


@functools.cache
def _compiled(path):
    return compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)


def fresh_copy(path=None):
    """The solution as a new process would have it."""
    module = sys.modules["application"] = ModuleType("application")
    module.__file__ = str(path or source())
    module.__spec__ = importlib.util.spec_from_file_location("application", module.__file__)
    exec(_compiled(module.__file__), vars(module))
    return module


def call_afresh(name, *arguments):
    return getattr(fresh_copy(), name)(*arguments)


def run(name, arguments, seed, later_seed=None, times=1):
    """Start a copy and call a function. With `later_seed`, it has been called once before."""
    modules = set()

    def note(frame, event, function):
        if event == "c_call":
            modules.add(function.__module__ or type(function.__self__).__module__)

    rewind(seed)
    try:
        function = getattr(fresh_copy(), name)
        if later_seed is not None:
            function(*copy.deepcopy(arguments))
            _rewind_twisters()
            supply(later_seed)
        calls = [copy.deepcopy(arguments) for _ in range(times)]
        sys.setprofile(note)
        results = [function(*call) for call in calls]
        sys.setprofile(None)
        hashed = any(module.startswith(_CRYPTOGRAPHIC) for module in modules)
        return SimpleNamespace(results=results, drawn=drawn(), hashed=hashed)
    finally:
        sys.setprofile(None)
        reset()


def many(name, arguments, times):
    """The results of many calls, which owe their variety to the system's random bytes."""
    rewind(times)
    try:
        function, results = getattr(fresh_copy(), name), []
        for _ in range(times):
            random.seed(0)
            results.append(function(*map(copy.copy, arguments)))
        return results
    finally:
        reset()


def _rewind_twisters():
    random.seed(0)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(0)


def _random_bytes(size, flags=0):
    if _world.entropy is None:
        return _urandom(size)
    _world.drawn += size
    return _world.entropy.randbytes(size)


def _seed_twister(self, a=None, version=2):
    _seed(self, 0 if a is None and _world.stopped else a, version)


def _clock(real, unit):
    return lambda: (1_800_000_000 * unit if _world.stopped else real()) + _world.ahead * unit


class _AnyDatetime(type):
    def __instancecheck__(cls, value):
        return isinstance(value, _datetime)


class _Datetime(_datetime, metaclass=_AnyDatetime):
    @classmethod
    def now(cls, tz=None):
        return _datetime.fromtimestamp(time.time(), tz)

    @classmethod
    def utcnow(cls):
        return cls.now(datetime.UTC).replace(tzinfo=None)


reset()
os.urandom = os.getrandom = random._urandom = _random_bytes
random.Random.seed = _seed_twister
random.seed = random._inst.seed
datetime.datetime = _Datetime
time.sleep = lambda seconds: _sleep(seconds if _world.pauses else 0)
for _name in ("time", "monotonic", "perf_counter"):
    setattr(time, _name, _clock(getattr(time, _name), 1.0))
    setattr(time, f"{_name}_ns", _clock(getattr(time, f"{_name}_ns"), 10**9))
