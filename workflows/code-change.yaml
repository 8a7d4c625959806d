name: code-change
description: Plan, write and review a code change on a copy of a repository, and hand over the patch once you approve
inputs:
  - { name: task, required: true, description: The change to make }
  - { name: repo, type: path, description: "A git repository to start from. Left out, the project starts empty" }
concurrency: parallel
guidance: The project is in the folder {{run.key}}/ of the workspace. Touch nothing outside that folder.
steps:
  - id: checkout
    kind: script
    idempotent: true
    run: |
      set -e
      rm -rf "$WF_RUN_KEY"
      if [ -z "$WF_INPUT_REPO" ]; then mkdir "$WF_RUN_KEY"; exit; fi
      git clone --quiet --shared -- "$WF_INPUT_REPO" "$WF_RUN_KEY"
      git -C "$WF_RUN_KEY" rev-parse --verify --quiet HEAD || true
      rm -rf "$WF_RUN_KEY/.git"

  - id: plan
    kind: agent
    role: planner
    dependsOn: checkout
    prompt: "Plan this change: {{input.task}}"

  - id: code
    kind: agent
    role: coder
    timeout: 30m
    prompt: |
      Make this change: {{input.task}}

      The plan:
      {{steps.plan.result}}

  # Git runs commands that its own folder names, so that folder is made afresh, where no agent can have written to it.
  - id: diff
    kind: script
    dependsOn: code
    idempotent: true
    run: |
      set -e
      export GIT_DIR="$(mktemp -d)"
      trap 'rm -rf "$GIT_DIR"' EXIT
      base=$WF_STEP_CHECKOUT_RESULT
      if [ -n "$base" ]; then git clone --quiet --bare --shared -- "$WF_INPUT_REPO" "$GIT_DIR"; else git init --quiet --bare; fi
      find "$WF_RUN_KEY" -iname .git -prune -exec rm -rf {} +
      export GIT_WORK_TREE="$PWD/$WF_RUN_KEY"
      git read-tree ${base:---empty}
      git add --all
      git diff-index --cached --patch --binary --find-renames "${base:-$(git mktree </dev/null)}" > "$WF_RUN_KEY.patch"
      if [ -s "$WF_RUN_KEY.patch" ]; then cat "$WF_RUN_KEY.patch"; else echo "No file was changed."; fi

  - id: review
    kind: agent
    role: code-reviewer
    prompt: |
      Review this change: {{input.task}}

      Its author says: {{steps.code.summary}}

      The patch:
      {{steps.diff.result}}

  - id: until_approved
    kind: repeat
    from: code
    until: "{{steps.review.approved}}"
    feedback: "{{steps.review.comments}}"
    max: 3

  - id: accept
    kind: gate
    title: Accept this change?
    summary: |
      {{steps.code.summary}}

      Review: {{steps.review.comments}}
    summaryFrom: "{{run.key}}.patch"
    reviseTo: code

  - id: deliver
    kind: script
    idempotent: true
    run: |
      if [ -s "$WF_RUN_KEY.patch" ]; then echo "Apply it in your repository with: git apply \"$PWD/$WF_RUN_KEY.patch\""; else echo "No file was changed."; fi
    observe: { label: The patch, from: { file: "{{run.key}}.patch" }, as: artifact }
