workflow: checkup
cases:
  - name: a revision's note reaches the report, which is then filed
    given: { review: [{ revise: new disk }, approve] }
    expect: { status: done, ran: [keep, file], prompts: { report: { contains: new disk } } }
  - name: a rejected report is not kept
    given: { review: reject }
    expect: { status: rejected, skipped: [keep, file] }
