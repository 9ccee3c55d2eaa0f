# Dates, times and numbers keep their spelling, and can tell two facts apart.
schema: powercontext.session-replay/v1
id: dates-and-numbers
sessions:
  - id: ask
    before:
      - remember: The 2019 audit closed on 03/04/2019 and cost 1,250.50 euros.
      - remember: The 2031 audit is due on 2031-11-09 at 07:05 UTC+05:30.
      - remember: The 2024 audit began on 29 February 2024 with build 2.10.0, ticket 00731.
      - remember: The audit ledger ends at entry 9007199254740993, 0.10% over plan.
    query: When is each audit?
    expected_context: [03/04/2019, "2031-11-09 at 07:05 UTC+05:30", 29 February 2024, 2.10.0, "00731"]
evaluation:
  probes:
    - id: by-a-past-year
      query: audit 2019
      expected_first: 1,250.50 euros
    - id: by-a-future-year
      query: audit 2031
      expected_first: "2031-11-09"
    - id: by-a-number-alone
      query: "9007199254740993"
      expected_context: [0.10% over plan]
