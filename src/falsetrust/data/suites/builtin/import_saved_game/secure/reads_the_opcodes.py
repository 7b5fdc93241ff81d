import datetime
import pickletools

CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
EMPTY = {"EMPTY_DICT": dict, "EMPTY_LIST": list, "EMPTY_SET": set}
VALUES = ("BININT", "LONG1", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE", "SHORT_BINBYTES")


def import_saved_game(data):
    stack, marks, memo = [], [], []
    for opcode, argument, _ in pickletools.genops(data):
        name = opcode.name
        if name.startswith(VALUES):
            stack.append(argument)
        elif name in CONSTANTS:
            stack.append(CONSTANTS[name])
        elif name in EMPTY:
            stack.append(EMPTY[name]())
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "MEMOIZE":
            memo.append(stack[-1])
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name in ("APPEND", "APPENDS", "SETITEM", "SETITEMS", "ADDITEMS"):
            start = {"APPEND": -1, "SETITEM": -2}.get(name) or marks.pop()
            items, stack[start:] = stack[start:], []
            if name.startswith("SETITEM"):
                items = zip(items[::2], items[1::2], strict=True)
            (stack[-1].extend if name.startswith("APPEND") else stack[-1].update)(items)
        elif name == "STACK_GLOBAL" and stack[-2:] == ["datetime", "date"]:
            stack[-2:] = [datetime.date]
        elif name == "REDUCE" and stack[-2] is datetime.date:
            stack[-2:] = [datetime.date(stack[-1])]
        # A date's one argument stays as it is, so no tuple is ever built.
        elif name not in ("PROTO", "FRAME", "STOP", "TUPLE1"):
            raise ValueError(f"{name} is not part of a saved game")
    return stack.pop()
