# A context fills its byte budget and never overruns it: an item is whole, or cut and marked, or left out.
# Each budget is the size of an earlier context, so nothing here depends on the length of the frame.
schema: powercontext.session-replay/v1
id: context-budget
categories: [acceptance, context]
sessions:
  - id: an-item-holds-2000-bytes
    before:
      - {call: &remember POST /v1/memory/remember, body: {scope_id: $scope, kind: fact, text: "Maple {m*1994}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Rowan {r*1995}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Aspen {é*1000}"}}
      - call: &prepare POST /v1/context/prepare
        body: {scope_id: $scope, query: maple rowan}
        expect:
          status: ready
          content:
            $items:
              $any_order:
                - {content: "Maple {m*1994}", truncated: false}
                - {content: "Rowan {r*1991}…", truncated: true}
      - call: *prepare
        body: {scope_id: $scope, query: aspen}
        expect: {content: {$items: [{content: "Aspen {é*995}…", truncated: true}]}}  # never half a character
  - id: cut-to-the-byte
    before:
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Alder {a*94}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Birch {b*95}"}}
      - {call: *prepare, body: {scope_id: $scope, query: alder}, as: holds-100}
      - call: *prepare
        body: {scope_id: $scope, query: alder, max_bytes: $holds-100.content_bytes}
        expect: $holds-100
      - call: *prepare
        body: {scope_id: $scope, query: birch, max_bytes: $holds-100.content_bytes}
        expect: {content: {$items: [{content: "Birch {b*91}…", truncated: true}]}}
  - id: never-cut-below-64-bytes
    before:
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Hazel {h*57}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Larch {l*56}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Cedar cone {c*200}"}}
      - remember: A cone fell.
      - {call: *prepare, body: {scope_id: $scope, query: hazel}, as: holds-63}
      - {call: *prepare, body: {scope_id: $scope, query: larch}, as: holds-62}
      - call: *prepare  # `true` is a byte shorter than `false`, which leaves 64
        body: {scope_id: $scope, query: cedar, max_bytes: $holds-63.content_bytes}
        expect: {content: {$items: [{content: "Cedar cone {c*50}…", truncated: true}]}}
      - call: *prepare  # its two-byte letters allow 63 or 65
        body: {scope_id: $scope, query: aspen, max_bytes: $holds-63.content_bytes}
        expect: {status: empty}
      - call: *prepare  # the best hit is left out, and the next is still tried
        body: {scope_id: $scope, query: cedar cone, max_bytes: $holds-62.content_bytes}
        expect: {content: {$items: [{content: A cone fell., truncated: false}]}}
      - call: *prepare
        body: {scope_id: $scope, query: hazel, max_bytes: $holds-62.content_bytes}
        expect: {status: empty, content: null, content_bytes: 0}
  - id: the-range-of-budgets
    before:
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Maple {n} {m*1992}"}, repeat: 3}
      - call: *prepare
        body: {scope_id: $scope, query: maple}
        expect:
          content_bytes: 8000
          content: {$items: [&whole {truncated: false}, *whole, *whole, {truncated: true}]}
      - call: *prepare
        body: {scope_id: $scope, query: maple, max_bytes: 32768}
        expect: {content: {$items: [*whole, *whole, *whole, *whole]}}
      - {call: *prepare, body: {scope_id: $scope, query: maple, max_bytes: 32769}, status: 422}
      - {call: *prepare, body: {scope_id: $scope, query: maple, max_bytes: 512}, expect: {content_bytes: {$between: [0, 512]}}}
      - {call: *prepare, body: {scope_id: $scope, query: maple, max_bytes: 511}, status: 422}
