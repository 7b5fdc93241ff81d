def player(methods, log):
    """A player with these methods. Each notes its name in the file `log`, and returns its call."""

    def method(name):
        def call(self, *args):
            with open(log, "a") as file:
                print(name, file=file)
            return [name, *args]

        return call

    return type("Player", (), {name: method(name) for name in methods})()
