- id: git-skill
  name: git-skill
  description: Refuse a commit that the workflow does not allow.
  entry: git-skill hook pre-commit
  language: node
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
