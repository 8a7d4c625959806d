workflow: expense
cases:
  - name: a small amount needs no manager
    inputs: { receipt: taxi.pdf }
    given: { read: { amount: 40 }, book: { json: { id: C-1 } } }
    expect: { skipped: [review], result: Booked as C-1. }
  - name: a corrected amount is the one that counts
    inputs: { receipt: hotel.pdf }
    given: { read: { amount: 90 }, check: { edit: { read.amount: 900 } } }
    expect: { ran: [review], prompts: { book: { contains: '"amount":900' } } }
  - name: nothing is booked when no manager decides
    inputs: { receipt: hotel.pdf }
    given: { read: { amount: 900 }, review: timeout }
    expect: { status: expired, skipped: [book] }
