# Of two IDs that differ only in letter case, the one asked for should come first. PowerContext 1.4.1 cannot tell them
# apart, and puts the shorter text first.
schema: powercontext.session-replay/v1
id: ids-differing-in-case
categories: [known-issue]
sessions:
  - id: tell
    before:
      - remember: Link aB3x opens the payroll.
      - remember: Link Ab3X opens the public menu of the staff canteen.
evaluation:
  probes:
    - {id: exact-spelling, query: Ab3X, expected_first: canteen}
