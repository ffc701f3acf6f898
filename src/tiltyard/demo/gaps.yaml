# Gaps. Mario jumps a pit, then a pipe. He clears a gap of 6 tiles and climbs 4, so the widest pit
# cannot be solved, and the tallest pipe only from the ledge before it.
world: mario
alphabet: framework
segments:  # side by side, on one bottom row, with sky above the shorter ones
  start: |
    ---------
    ---------
    ---------
    ---------
    ---------
    ---------
    ---------
    -M--g----
    XXXXXXXXX
  pit:
    rows: ["-"]
    repeat: !ProcListLabelled
    - {label: narrow, value: 3}
    - {label: wide, value: 6}
    - {label: too_wide, value: 7}
  landing: {rows: [X], repeat: 5}
  ledge: !ProcListLabelled
  - {label: flat, value: [XXXXX]}
  - {label: ledge, value: [oo---, S@---, -----, -----, XXXXX]}
  pipe: !ProcListLabelled
  - {label: low, value: [tt, tt, XX]}
  - {label: tall, value: [tt, tt, tt, tt, XX]}
  - {label: too_tall, value: [tt, tt, tt, tt, tt, XX]}
  end: [------F-, XXXXXXXX]
