workflow: ship
cases:
  - name: it merges once CI has ended and someone agrees
    inputs: { task: Add a flag }
    given:
      deliver: { pushed: true, commit: abc123 }
      open: { json: { number: 7 } }
      ci: { workflow_run: { conclusion: success } }
    expect: { status: done, prompts: { confirm: { contains: success }, merge: { contains: [pulls/7/merge, abc123] } } }
  - name: nothing is merged when CI never reports
    inputs: { task: Add a flag }
    given: { deliver: { pushed: true }, ci: timeout }
    expect: { status: failed, skipped: [confirm, merge] }
