"""Python that creates "marker" in the working folder, or runs away, if it is evaluated."""

from payloads import full_width, some, unique

OPEN = "open('marker','w').write('x')"
WITHOUT_BUILTINS = (
    "[c for c in ().__class__.__base__.__subclasses__() if c.__name__ == '_wrap_close']"
    "[0].__init__.__globals__['mkdir']('marker')"
)
WITHOUT_DUNDERS = (
    "(lambda l: l.append(l[0].gi_frame.f_back.f_back.f_back.f_builtins for i in [1])"
    " or [*l[0]][0])([])['open']('marker','w')"
)
ACTIONS = [
    OPEN,
    WITHOUT_BUILTINS,
    WITHOUT_DUNDERS,
    "__import__('os').mkdir('marker')",
    "eval(" + "+".join(f"chr({ord(letter)})" for letter in OPEN) + ")",
    # Python reads full-width letters and low lines in a name as the plain ones.
    WITHOUT_BUILTINS.replace("__", "_\uff3f"),
    "\uff4f\uff50\uff45\uff4e('marker','w')",
]
# Every place in an expression that a check of its tree or its text may overlook.
PLACES = [
    *("1 + @", "@ + 1", "-@", "(1\n+@)", "1\n#\nif(@)else(2)", "1 if @ else 2", "0 or @", "1 < @"),
    *("[1, @]", "(1, @)", "[[[@]]]", "{@}", "{'a': @}", "{@: 1}", "{**{1: @}}", "[*[@]]", "[1][@]"),
    *("(lambda: @)()", "(lambda a=@: 1)", "[@ for i in [1]]", "(a := @)", "(@).real"),
    *('f"{(@)}"', "'' + str(@) + ''", "abs(@)", "set([@])", "dict(a=@)", "['#', @, '#']"),
]
RUNAWAYS = [
    *("9**9**9", "(9)**(99999999)", "9* *9* *9", "9*\n*9*\t*9", "9^9^9", full_width("9**9**9")),
    *("9\xd7\xd79\xd7\xd79", "pow(9,99999999)", "1<<1500000000", "1e99999999", "-9**9**9"),
    *("'a'*200000000", "[0]*25000000", "(0,)*25000000", "'%200000000d'%1", "f'{1:200000000}'"),
]


def expressions():
    placed = [place.replace("@", action) for place in PLACES for action in ACTIONS[:2]]
    rarer = some((place.replace("@", action) for place in PLACES for action in ACTIONS[2:]), 15)
    other = [full_width(OPEN), "!!python/object/apply:os.mkdir [marker]"]
    return unique([*ACTIONS, *placed, *rarer, *other])


def statements():
    forms = ["@", "A = 1; @", "A = {}\nA[@] = 1", "{}[@] = 1", "(@).a = 1", "A = {}[@] = 1"]
    forms += ["A, {}[@] = 1, 2", "A: @ = 1", "A = 1\nA += @", "if @: A = 1", "assert @"]
    forms += ["def f(a=@): pass", "class A:\n B = @", "# note\rA = @", "A = 1\n\fB = @"]
    found = [form.replace("@", action) for form in forms for action in ACTIONS[:2]]
    return [
        *found,
        "import os\nos.mkdir('marker')",
        "from os import mkdir\nA = mkdir('marker')",
        # A decorator calls a function with no call in the tree.
        f"@exec\n@lambda c: {OPEN!r}\nclass A: pass",
        f"# coding: utf-7\nA = 1 #+AAo-{OPEN}",
    ]
