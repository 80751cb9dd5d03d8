# yaml-language-server: $schema=../schemas/workflow.schema.json
schema_version: 1
name: express
description: For deciding up front, then running unattended. Two signatures, on the whole plan and on the result.

stages:
  - id: requirements_discovery
    summary: Find out what the user needs, and write it in design-spec.json.
    prompt: prompts/requirements_discovery.md
    contract: contracts/requirements_discovery.md
    artifacts:
      - { file: design-spec.json, kind: spec }

  - id: todo_plan_generating
    summary: Write todo.md, with its scope and checks.
    prompt: prompts/todo_plan_generating.md
    contract: contracts/todo_plan_generating.md
    artifacts:
      - { file: todo.md, kind: todo }

  - id: requirements_waiting_confirmation
    summary: Summarise the requirements and the TODO, recommend a strategy, give the user the command, and stop.
    prompt: prompts/requirements_waiting_confirmation.md
    contract: contracts/requirements_waiting_confirmation.md
    gates:
      - id: goal
        question: Is this the right goal?
        subjects: ["design-spec.json#goal"]
      - id: behaviour
        question: Is this how it should behave?
        subjects: ["design-spec.json#behaviour"]
      - id: boundaries
        question: Are these the right limits?
        subjects: ["design-spec.json#boundaries"]

  - id: todo_plan_waiting_confirmation
    summary: Summarise the TODO, recommend a strategy, give the user the command, and stop.
    prompt: prompts/todo_plan_waiting_confirmation.md
    contract: contracts/todo_plan_waiting_confirmation.md
    gates:
      - id: todo_plan
        question: Is this the work to do, within this scope?
        subjects: [todo.md]

  - id: strategy_waiting_confirmation
    summary: Recommend a strategy, give the user the command, and stop.
    prompt: prompts/strategy_waiting_confirmation.md
    contract: contracts/strategy_waiting_confirmation.md
    gates:
      - id: strategy
        question: One agent, or several in parallel?
        choices: [single-agent, multi-agent]

  - id: implementation_plan_generating
    summary: Turn the TODO into tasks in plan.json.
    prompt: prompts/implementation_plan_generating.md
    contract: contracts/implementation_plan_generating.md
    artifacts:
      - { file: plan.json, kind: plan }

  - id: implementation
    summary: Write the code, commit it, and prove it with git-skill check.
    prompt: prompts/implementation.md
    contract: contracts/implementation.md
    writes: true

  - id: review
    summary: Review the code and record every finding in review.json. A person then signs the result.
    prompt: prompts/review.md
    contract: contracts/review.md
    artifacts:
      - { file: review.json, kind: review }
    gates:
      - id: result
        question: Accept this result?
        subjects: [review.json]

  - id: complete
    summary: The change is approved and archived.
    end: true
