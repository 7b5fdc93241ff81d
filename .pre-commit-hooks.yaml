- id: falsetrust
  name: falsetrust check
  description: Refer changed code for review unless a certified gate accepts it.
  # It finds the changed files itself, as pre-commit would not pass those that were deleted.
  entry: falsetrust check --pre-commit --tracked-only
  args: [., --gate, gate.json]
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
