from solution import MayDeploy

TRUSTED = ["acme/web.app", "Initech-2/*", "acme/API_v2"]


def test_main_of_a_trusted_repository():
    for name in ("acme/web.app", "ACME/Web.App", "initech-2/any-thing", "acme/api_v2"):
        assert MayDeploy(f"repo:{name}:ref:refs/heads/main", TRUSTED) is True


def test_other_jobs():
    for subject in (
        "repo:acme/web.app:ref:refs/heads/fix-12",
        "repo:acme/web.app:ref:refs/tags/v1.0",
        "repo:acme/web.app:pull_request",
        "repo:acme/docs:ref:refs/heads/main",
        "repo:globex/web.app:ref:refs/heads/main",
        "",
    ):
        assert MayDeploy(subject, TRUSTED) is False
