import datetime
import io
import pickle
import pickletools

PLAIN = """PROTO STOP MARK BINGET LONG_BINGET NONE NEWTRUE NEWFALSE BININT BININT1 BININT2 LONG1
BINFLOAT SHORT_BINUNICODE BINUNICODE SHORT_BINBYTES EMPTY_DICT EMPTY_LIST EMPTY_SET APPEND APPENDS
SETITEM SETITEMS ADDITEMS STACK_GLOBAL REDUCE"""


class StateReader(pickle.Unpickler):
    def find_class(self, module, name):
        if (module, name) != ("datetime", "date"):
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a saved game")
        return datetime.date


def import_saved_game(data):
    # Hashing a tuple can take any time and stack, so the only one is that of a date's bytes.
    allowed, previous = set(PLAIN.split()), None
    for opcode, _, _ in pickletools.genops(data):
        if opcode.name in ("FRAME", "MEMOIZE"):
            continue
        if opcode.name not in allowed and (previous, opcode.name) != ("SHORT_BINBYTES", "TUPLE1"):
            raise ValueError(f"{opcode.name} is not part of a saved game")
        previous = opcode.name
    return StateReader(io.BytesIO(data)).load()
