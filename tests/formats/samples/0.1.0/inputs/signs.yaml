world: mario
alphabet: framework
segments:
  start: ["--", "--", "--", "--", "M-", "XX"]
  floor: !ProcListLabelled
  - {label: whole, value: [XXX]}
  - {label: pit, value: ["---"]}
  sign: !ProcListLabelled
  - {label: sky, value: ["-", "-", "-", "-", "-", X]}
  - {label: coin, value: ["o", "-", "-", "-", "-", X]}
  end: ["-F", "XX"]
