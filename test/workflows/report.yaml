workflow: report
cases:
  - name: the revised draft is the one that is filed
    inputs: { topic: bees }
    given: { draft: [Long, Short], review: { revise: shorter } }
    real: [file]
    expect: { status: done, prompts: { draft: { contains: [bees, shorter] } } }
  - name: nothing is filed when nobody decides
    inputs: { topic: bees }
    given: { review: timeout }
    expect: { status: expired, skipped: [file] }
