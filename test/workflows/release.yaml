workflow: release
cases:
  - name: a failed build is told, and nothing is deployed
    inputs: { tag: v1 }
    given: { build: { error: no such tag } }
    expect: { status: failed, skipped: [approve, deploy], prompts: { alert: { contains: no such tag } } }
