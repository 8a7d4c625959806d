workflow: translate
cases:
  - name: a file that fails once is tried again
    inputs: { folder: handbook }
    given: { each: [handbook/a.md, handbook/b.md], "each[0]/translate": [{ error: overloaded }, Hallo] }
    expect: { status: done, ran: ["each[1]/translate", report] }
