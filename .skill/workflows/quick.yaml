# yaml-language-server: $schema=../schemas/workflow.schema.json
schema_version: 1
name: quick
description: For small fixes, within the policy's size limit. One signature, on the result.

stages:
  - id: implementation
    summary: Make the fix, commit it, and prove it with git-skill check.
    prompt: prompts/quick_implementation.md
    contract: contracts/quick_implementation.md
    writes: true
    limited: true

  - id: review
    summary: Say what changed and how it was checked, give the user the command, and stop.
    prompt: prompts/quick_review.md
    contract: contracts/quick_review.md
    gates:
      - id: result
        question: Accept this result?

  - id: complete
    summary: The change is approved and archived.
    end: true
