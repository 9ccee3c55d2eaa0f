# The plugin's three tools pass on their arguments, keep their defaults, and report what the server answered.
schema: powercontext.session-replay/v1
id: plugin-tools
categories: [acceptance, plugin]
sessions:
  - id: tools
    before:
      - remember: Locker {n} holds skis.
        repeat: 6
      - remember: The attic trunk holds a sextant.
        padded_to: 1900
    turns:
      - input: ",powercontext.remember text='Spare keys hang in the Shed.'"
        expected_output: ["Remembered agent-note: Spare keys"]
      - input: ",powercontext.remember text='Deliveries use the side gate.' kind=decision reason='Agreed on site.'"
        expected_output: ["Remembered decision: Deliveries"]
      - input: ",powercontext.search query='spare keys'"
        expected_output: ['"text": "Spare keys hang in the Shed."', '"kind": "agent-note"', '"matched_by": ["text"]']
        forbidden_output: [side gate]
      - input: ",powercontext.search query=locker limit=20"
        expected_output: [Locker 1, Locker 2, Locker 3, Locker 4, Locker 5, Locker 6]
      # A hit's score is 1 / (60 + its rank), which tells how many there are, whichever of the equal lockers they are.
      - input: ",powercontext.search query=locker"
        expected_output: ["0.015384615384615385"]
        forbidden_output: ["0.015151515151515152"]
      - input: ",powercontext.search query=locker limit=1"
        expected_output: ["0.01639344262295082"]
        forbidden_output: ["0.016129032258064516"]
      - input: ",powercontext.search query=volcano"
        expected_output: [no matching PowerContext memory]
      - ask: attic trunk
        expected_output: [a sextant]
      - ask: volcano
        expected_output: [no relevant PowerContext context]
