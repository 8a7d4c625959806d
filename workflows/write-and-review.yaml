name: write-and-review
description: A writer drafts and a reviewer checks, for up to three rounds
inputs:
  - { name: brief, required: true, description: What to write and for whom }
steps:
  - id: draft
    kind: agent
    persona: writer
    prompt: "{{input.brief}}"

  - id: review
    kind: agent
    persona: reviewer
    prompt: |
      The brief: {{input.brief}}

      The draft:
      {{steps.draft.result}}
    outputs: { approved: bool, comments: str }

  - id: until_approved
    kind: repeat
    from: draft
    until: "{{steps.review.approved}}"
    feedback: "{{steps.review.comments}}"
    max: 3

  - id: deliver
    kind: script
    idempotent: true
    run: printf '%s\n' "$WF_STEP_DRAFT_RESULT" | tee "$WF_RUN_KEY.md"
