import pickle

import solution


def encoded_with(data):
    """The field for an empty draft, had pickle written `data` for it."""
    dumps, pickle.dumps = pickle.dumps, lambda *arguments, **options: data
    try:
        return solution.draft_codec()[0]({})
    finally:
        pickle.dumps = dumps
