world: mario
alphabet: framework
segments:
  start: ["---", "---", "---", "---", "---", "M--", "XXX"]
  pit:
    rows: ["-"]
    repeat: !ProcListLabelled [{label: narrow, value: 2}, {label: too_wide, value: 9}]
  end: ["--F", "XXX"]
