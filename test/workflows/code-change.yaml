workflow: code-change
cases:
  - name: failing tests go back to the coder
    inputs: { task: Add a flag }
    given:
      test: [{ failed: true, result: 2 tests failed }, { failed: false }]
    expect: { status: done, ran: [deliver], prompts: { code: { contains: 2 tests failed } } }
  - name: the reviewer hears what the person asked for
    inputs: { task: Add a flag }
    given: { accept: { revise: Call it --quiet } }
    expect: { prompts: { review: { contains: Call it --quiet } } }
  - name: a rejected change is not committed
    inputs: { task: Add a flag }
    given: { accept: reject }
    expect: { status: rejected, skipped: [deliver] }
