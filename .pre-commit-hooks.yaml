- id: wakeline-review
  name: wakeline review
  description: Stop a commit that breaks a contract, or three of the four limits of the coupling signature.
  entry: wakeline review --staged
  args: [--fail-on, fail]
  language: python
  # A commit that only deletes a test, or only edits a CI file, needs a review too.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
  # Without this, pre-commit would hide the warnings of a commit that passes.
  verbose: true
