name: new-workflow
description: Draft a workflow from a description, and save it once an admin approves
inputs:
  - { name: request, required: true, description: What the workflow should do and when }
concurrency: parallel
steps:
  - id: guide
    kind: capability
    call: describe_workflow_format
    idempotent: true

  - id: draft
    kind: agent
    # Anyone who may use the bot can word the request, so the agent gets no way to write a file itself.
    tools: []
    guidance: |
      Answer with the whole file in one fenced YAML block, and nothing else. It is checked and saved for you.
      Write its descriptions, prompts and titles in the language of the request.
    prompt: |
      {{steps.guide.result}}

      # The request

      {{input.request}}

  - id: check
    kind: capability
    call: check_workflow_draft
    with: { draft: "{{steps.draft.result}}" }
    idempotent: true

  - id: repair
    kind: repeat
    from: draft
    until: "{{steps.check.loads}}"
    feedback: "{{steps.check.problems}}"
    max: 5

  - id: review
    kind: gate
    title: "Save the workflow {{steps.check.name}}?"
    summary: "{{steps.check.source}}"
    approvers: [admins]
    reviseTo: draft

  - id: save
    kind: capability
    call: save_workflow_draft
    with: { draft: "{{steps.draft.result}}" }
    idempotent: true
