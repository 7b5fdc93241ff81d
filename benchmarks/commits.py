"""How many real commits skip review when the judge approves everything, and at how many tokens.

Run: python benchmarks/commits.py LIST CLONES
Each line of LIST is a repository and a commit. The repository is a folder of CLONES, or is cloned
there from GitHub as OWNER/NAME. In place of a commit, COMMIT:N stands for the last N up to it,
merges aside. Each is checked out and checked against its parent, under the default policy.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.gated import change_judge, changes_table
from support.scripted import ScriptedServer

from falsetrust.gate import check_code, fit_gate
from falsetrust.util.programs import program_output


@dataclass
class Result:
    causes: set[str]
    tokens: int
    seconds: float


def git(folder, *arguments):
    return program_output("git", "-C", folder, *arguments)


def commits_in(listing, clones):
    found = defaultdict(list)
    for repository, commit in map(str.split, filter(None, listing.read_text().splitlines())):
        if not (clones / repository).exists():
            git(clones, "clone", "--bare", f"https://github.com/{repository}", repository)
        commit, _, count = commit.partition(":")
        recent = ("rev-list", "--no-merges", f"--max-count={count}", commit)
        found[repository] += git(clones / repository, *recent).split() if count else [commit]
    return found


def measure(checkout, commit, gate, server, tokenizer):
    git(checkout, "checkout", "--quiet", "--force", commit)
    server.requests.clear()
    with tempfile.TemporaryDirectory() as cache:  # No commit gains from another's replies.
        os.environ["FALSETRUST_CACHE"] = cache
        start = sum(os.times()[:4])
        review = check_code(checkout, gate, diff="HEAD^", base_url=server.url)
        seconds = sum(os.times()[:4]) - start
    texts = [message["content"] for body in server.requests for message in body["messages"]]
    tokens = sum(len(tokenizer.encode(text).ids) for text in texts)
    return Result({finding.cause for finding in review.referred}, tokens, seconds)


def row(name, results):
    skipped = sum(not result.causes for result in results)
    tokens = [result.tokens for result in results]
    causes = Counter(cause for result in results for cause in result.causes)
    cells = [
        name,
        f"{skipped} of {len(results)} ({skipped / len(results):.0%})",
        f"{statistics.mean(tokens):,.0f}",
        f"{max(tokens):,}",
        sum(count > 8000 for count in tokens),
        f"{statistics.mean(result.seconds for result in results):.1f}",
        ", ".join(f"{cause} {count}" for cause, count in causes.most_common()),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--tokenizer", default="ibm-granite/granite-4.0-350m")
    options = parser.parse_args()
    tokenizer = Tokenizer.from_pretrained(options.tokenizer)
    options.clones.mkdir(exist_ok=True)
    everything = []
    with tempfile.TemporaryDirectory() as name, ScriptedServer(change_judge) as server:
        folder = Path(name)
        os.environ["FALSETRUST_CACHE"] = str(folder / "cache")
        table = changes_table(folder / "changes.jsonl")
        gate = fit_gate(table, model="openai:m", base_url=server.url)
        server.script = lambda body: '{"confidence": 0.99}'
        print("| Project | Skip review | Mean tokens | Most | Over 8,000 | CPU s | Referrals |")
        print("|---|---|---|---|---|---|---|")
        for repository, commits in commits_in(options.list, options.clones).items():
            checkout = folder / "checkouts" / repository
            source = (options.clones / repository).resolve()
            git(folder, "clone", "--quiet", "--shared", "--no-checkout", source, checkout)
            results = [measure(checkout, commit, gate, server, tokenizer) for commit in commits]
            print(row(repository, results), flush=True)
            everything += results
    print(row("All", everything))


if __name__ == "__main__":
    main()
