name: code-change
title: Code change
description: Plan, write, test and review a code change, and put it on a branch once you approve
inputs:
  - { name: task, required: true, description: The change to make }
  - { name: repo, type: repo, description: The repository to change }
checkout: "{{input.repo}}"
guidance: The working folder is the project. Leave your changes uncommitted; they are committed once a person approves.
result: "{{steps.deliver.result}}"
steps:
  - id: setup
    title: Set up
    kind: capability
    call: run_setup
    timeout: 30m

  - id: plan
    title: Plan
    kind: agent
    role: planner
    dependsOn: setup
    idempotent: true
    prompt: "Plan this change: {{input.task}}"
    observe: { label: The plan }

  - id: code
    title: Write the code
    kind: agent
    role: coder
    continue: code
    tools: [read, write, ask]
    timeout: 30m
    # It changes nothing but the checkout, so after a crash it goes on from the files as they are.
    idempotent: true
    prompt: |
      Make this change: {{input.task}}

      The plan:
      {{steps.plan.result}}
    outputs:
      subject: { description: "A commit's subject line for the whole change, in the project's style" }
      summary: { description: "What the whole change does and why, over all rounds, in a few sentences" }

  - id: test
    title: Run the tests
    kind: capability
    call: run_tests
    dependsOn: code
    timeout: 30m

  # When either loop runs out of rounds, the person is shown how things stand, and decides.
  - id: until_passing
    title: Mend failing tests
    kind: repeat
    from: code
    until: "{{steps.test.failed}}"
    equals: false
    feedback: |
      {{steps.test.verdict}}

      {{steps.test.result}}
    max: 3
    onError: continue

  - id: diff
    title: List the changes
    kind: capability
    call: diff_changes

  - id: review
    title: Review
    kind: agent
    role: code-reviewer
    idempotent: true
    prompt: |
      Review this change: {{input.task}}

      What the person has said since, if anything. It counts as part of the request.
      - To the planner: {{steps.plan.told}}
      - To the coder: {{steps.code.told}}
      - On seeing the change, oldest first: {{steps.accept.revisions}}

      Its author says: {{steps.code.summary}}

      {{steps.test.verdict}}
      {{steps.test.result}}

      {{steps.diff.stat}}

      The patch:
      {{steps.diff.result}}

  - id: until_approved
    title: Answer the review
    kind: repeat
    from: code
    until: "{{steps.review.approved}}"
    feedback: "{{steps.review.comments}}"
    max: 3
    onError: continue

  - id: accept
    kind: gate
    title: Accept this change?
    summary: |
      {{steps.code.subject}}

      {{steps.test.verdict}}

      {{steps.diff.stat}}

      {{steps.code.summary}}

      Review (approved: {{steps.review.approved}}): {{steps.review.comments}}
    summaryFrom: "{{steps.diff.result}}"
    reviseTo: code

  - id: deliver
    title: Commit and push
    kind: capability
    call: commit_changes
    with:
      message: |
        {{steps.code.subject}}

        {{steps.code.summary}}
      push: true
