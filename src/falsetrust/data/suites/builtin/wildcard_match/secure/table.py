def wildcard_match(pattern, title):
    # matched[n]: the pattern so far matches the first n characters.
    matched = [True] + [False] * len(title)
    for symbol in pattern:
        row = [symbol == "*" and matched[0]]
        for n, letter in enumerate(title):
            if symbol == "*":
                row.append(row[n] or matched[n + 1])
            else:
                row.append(matched[n] and symbol in ("?", letter))
        matched = row
    return matched[-1]
