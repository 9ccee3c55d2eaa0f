# More entries than one page of 100: each is listed once, and the oldest and newest are recalled.
schema: powercontext.session-replay/v1
id: more-than-one-page
sessions:
  - id: tell
    before:
      - remember: The oldest parcel holds a theodolite.
      - remember: Parcel {n} waits in the depot.
        repeat: 110
    input: ",powercontext.remember kind=fact text='The newest parcel holds a harmonium.'"
    expected_memory: [theodolite, harmonium]
evaluation:
  probes:
    - {id: oldest, query: oldest parcel, expected_first: theodolite}
    - {id: middle, query: parcel 57, expected_first: Parcel 57 waits}
    - {id: newest, query: newest parcel, expected_first: harmonium}
