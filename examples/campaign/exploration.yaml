# An exploration campaign: seeds and no plan. Add `plan`, or `planner: openclaw`, to have planned runs beside it.
schema: powercontext.campaign/v1
id: exploration
window: 8h
seeds:
  personas:
    - id: terse-maintainer
      description: Maintains a billing service, writes in fragments, and uses the team's abbreviations.
    - id: new-colleague
      description: Joined last week, writes full sentences, and asks for things in other words than they were told in.
  goals:
    - id: recall-a-decision
      description: State a decision and its reason, talk of other things, then ask what was decided and why.
    - id: change-my-mind
      description: State a preference, correct it later, and check that only the correction comes back.
