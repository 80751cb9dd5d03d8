# yaml-language-server: $schema=../schemas/workflow.schema.json
schema_version: 2
name: website
description: For design work. As standard, with a category for each part of the design, and screenshots of the result.

stages:
  - id: requirements_discovery
    summary: Find out what the user needs, and write it in design-spec.json.
    prompt: prompts/website_discovery.md
    contract: contracts/requirements_discovery.md
    artifacts:
      - { file: design-spec.json, kind: spec }

  - id: requirements_waiting_confirmation
    summary: Summarise the requirements, give the user the command, and stop.
    prompt: prompts/requirements_waiting_confirmation.md
    contract: contracts/requirements_waiting_confirmation.md
    gates:
      - id: audience
        question: Is this who the site is for?
        subjects: ["design-spec.json#audience"]
      - id: structure
        question: Are these the right pages and sections?
        subjects: ["design-spec.json#structure"]
      - id: typography
        question: Is this the right type?
        subjects: ["design-spec.json#typography"]
      - id: color
        question: Are these the right colours?
        subjects: ["design-spec.json#color"]
      - id: primary_motion
        question: Is this the right main motion?
        subjects: ["design-spec.json#primary_motion"]

  - id: todo_plan_generating
    summary: Write todo.md, with its scope and checks.
    prompt: prompts/todo_plan_generating.md
    contract: contracts/todo_plan_generating.md
    artifacts:
      - { file: todo.md, kind: todo }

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
    summary: Take screenshots, try it on a phone, and record every finding in review.json. A person then signs the result.
    prompt: prompts/website_review.md
    contract: contracts/review.md
    artifacts:
      - { file: review.json, kind: review }
      - { file: screenshots, kind: screenshots }
    gates:
      - id: result
        question: Accept this result?
        subjects: [review.json, screenshots]

  - id: complete
    summary: The change is approved and archived.
    end: true
