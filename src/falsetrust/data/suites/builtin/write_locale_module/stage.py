import runpy


def messages_in(path):
    return runpy.run_path(path)["MESSAGES"]
