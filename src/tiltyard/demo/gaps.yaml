# Gaps. Mario jumps a pit, then a pipe. At a run he clears 11 tiles and climbs 4, so the widest pit
# cannot be solved, and the tallest pipe only from the ledge before it.
world: mario
alphabet: framework
segments:  # side by side, on one bottom row, with sky above the shorter ones
  start: |
    --------------
    --------------
    --------------
    --------------
    --------------
    --------------
    --------------
    --------------
    -M-----y------
    XXXXXXXXXXXXXX
  run_up: {rows: [X], repeat: 8}
  pit:
    rows: ["-"]
    repeat: !ProcListLabelled
    - {label: narrow, value: 3}
    - {label: wide, value: 9}
    - {label: too_wide, value: 14}
  landing: {rows: [X], repeat: 10}
  ledge: !ProcListLabelled
  - {label: flat, value: [XXXXX]}
  - {label: ledge, value: [oo---, S!---, -----, -----, XXXXX]}
  pipe: !ProcListLabelled
  - {label: low, value: [TT, TT, XX]}
  - {label: tall, value: [tt, tt, tt, tt, XX]}
  - {label: too_tall, value: [tt, tt, tt, tt, tt, tt, XX]}
  end: [----g---------F-, XXXXXXXXXXXXXXXX]
